package result

import (
	"encoding/xml"
	"io"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite per scenario and a case per check. An inconclusive check is an error, so that no CI
// system shows it as green.
func (r Run) WriteJUnit(out io.Writer) error {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, s := range r.Scenarios {
		document.Suites = append(document.Suites, suiteOf(s))
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, xml.Header+string(text)+"\n")
	return err
}

func suiteOf(s Scenario) junitSuite {
	if s.Verdict == Skip {
		s.Checks = []Check{{Name: s.Name, Verdict: Skip, Message: s.Reason}}
	}
	suite := junitSuite{Name: s.Name, Tests: len(s.Checks), Time: s.Seconds}
	for _, c := range s.Checks {
		testCase := junitCase{Name: s.label(c), Class: s.Name}
		problem := &junitProblem{Message: c.Message, Text: c.Evidence}
		switch c.Verdict {
		case Pass:
			testCase.Output = c.Message
		case Fail:
			testCase.Failure = problem
			suite.Failures++
		case Inconclusive:
			testCase.Error = problem
			suite.Errors++
		case Skip:
			testCase.Skipped = problem
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	return suite
}
