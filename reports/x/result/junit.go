package result

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitCounts struct {
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped    int             `xml:"skipped,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	Warnings   string          `xml:"system-err,omitempty"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    junitSeconds  `xml:"time,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitSeconds is never written with an exponent, which Jenkins reads as another number.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

// junitEvidence keeps a large suite below the 30 MB that GitLab reads.
const junitEvidence = 32 << 10

// WriteJUnit writes a suite per scenario and a case per check. An inconclusive check is an error, so that no CI
// system shows it as green.
func (r Run) WriteJUnit(out io.Writer) error {
	var document struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	document.Name = "saltsim"
	classes := distinct{}
	add := func(s Scenario) {
		// Jenkins takes what comes before the last dot for a package.
		suite := suiteOf(s, "saltsim."+classes.name(strings.ReplaceAll(Plain(s.Title()), ".", "_")))
		document.Suites = append(document.Suites, suite)
		document.Tests, document.Time = document.Tests+suite.Tests, document.Time+suite.Time
		document.Failures, document.Errors = document.Failures+suite.Failures, document.Errors+suite.Errors
	}
	for _, s := range r.Scenarios {
		add(s)
	}
	// CI systems judge by the cases alone, so doubt that no check carries needs a case of its own.
	if r.Verdict != Pass && document.Failures+document.Errors == 0 {
		add(Scenario{Name: "saltsim", Checks: []Check{{Name: "run", Verdict: Inconclusive, Message: cmp.Or(r.Problem, r.Headline())}}})
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, xml.Header+string(text)+"\n")
	return err
}

// distinct numbers repeated names, since GitLab keeps only one case of each name and class.
type distinct map[string]int

func (d distinct) name(name string) string {
	if d[name]++; d[name] > 1 {
		return d.name(fmt.Sprintf("%s #%d", name, d[name]))
	}
	return name
}

func suiteOf(s Scenario, class string) junitSuite {
	if s.Verdict == Skip {
		s.Checks = []Check{{Name: s.Name, Verdict: Skip, Message: s.Reason}}
	}
	suite := junitSuite{Name: Plain(s.Title()), junitCounts: junitCounts{Tests: len(s.Checks), Time: junitSeconds(s.Seconds)}}
	for _, p := range []junitProperty{{"target", s.Target}, {"version", s.Version}, {"runtime", s.Runtime}, {"defect", s.Defect}} {
		if p.Value != "" {
			suite.Properties = append(suite.Properties, junitProperty{p.Name, Plain(p.Value)})
		}
	}
	suite.Warnings = PlainLines(strings.Join(s.Warnings, "\n"))
	names := distinct{}
	for _, c := range s.Checks {
		// GitLab adds up the times of cases, not of suites.
		testCase := junitCase{
			Name: names.name(Plain(s.Label(c))), Class: class,
			Time: junitSeconds(s.Seconds / float64(len(s.Checks))),
		}
		// GitLab shows the text and not the message.
		problem := &junitProblem{Message: Plain(c.Message), Text: Plain(c.Message)}
		if c.Evidence != "" {
			problem.Text += "\n\n" + PlainLines(Shorten(c.Evidence, junitEvidence))
		}
		if s.Command != "" && c.Verdict != Skip {
			problem.Text += "\n\nRepeat with: " + Plain(s.Command)
		}
		switch c.Verdict {
		case Pass:
			testCase.Output = problem.Message
		case Fail:
			testCase.Failure = problem
			suite.Failures++
		case Skip:
			testCase.Skipped = problem
			suite.Skipped++
		default:
			testCase.Error = problem
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	return suite
}
