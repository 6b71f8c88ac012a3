package result

import (
	"fmt"
	"io"
	"strings"
)

// evidenceLines is how much of a check's evidence a terminal shows. result.json has all of it.
const evidenceLines = 24

// Terminal prints verdicts for people.
type Terminal struct {
	Out    io.Writer
	Colour bool
}

// Scenario prints a scenario's verdict and one line per check.
func (t Terminal) Scenario(s Scenario) {
	if s.Verdict == Skip {
		t.Line(Skip, s.Title()+": "+s.Reason)
		return
	}
	facts := fmt.Sprintf("%d virtual and %d real minions, %s, %.0f s", s.Minions, s.RealMinions, s.Runtime, s.Seconds)
	if s.Load != nil && s.Version != "" {
		facts += ", " + s.Salt()
	}
	if s.Defect != "" {
		facts += ", defect " + s.Defect
	}
	t.Table(s.CalibrationTable())
	t.Line(s.Verdict, fmt.Sprintf("%s (%s)", s.Title(), facts))
	for _, c := range s.Checks {
		fmt.Fprintf(t.Out, "  %s %s: %s\n", t.paint(c.Verdict, string(c.Verdict)), Plain(s.Label(c)), Plain(c.Message))
		t.evidence(c.Evidence)
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(t.Out, "  %s %s\n", t.paint(Inconclusive, "warning"), Plain(warning))
	}
}

// Table prints one, unless it has no rows.
func (t Terminal) Table(figures Table) {
	if len(figures.Rows) == 0 {
		return
	}
	rows := table(t.Out)
	for _, row := range append([][]string{figures.Head}, figures.Rows...) {
		for _, cell := range row {
			fmt.Fprint(rows, Plain(cell), "\t")
		}
		fmt.Fprintln(rows)
	}
	rows.Flush()
	fmt.Fprintln(t.Out)
}

// Line prints a verdict and a sentence.
func (t Terminal) Line(v Verdict, text string) {
	fmt.Fprintf(t.Out, "%s %s\n", t.paint(v, strings.ToUpper(string(v))), Plain(text))
}

// Summary prints the count of scenarios by verdict.
func (t Terminal) Summary(r Run) {
	count := map[Verdict]int{}
	for _, s := range r.Scenarios {
		count[s.Verdict]++
	}
	t.Line(r.Verdict, fmt.Sprintf("%d passed, %d failed, %d inconclusive, %d skipped",
		count[Pass], count[Fail], count[Inconclusive], count[Skip]))
}

func (t Terminal) evidence(text string) {
	if text == "" {
		return
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for _, line := range lines[:min(len(lines), evidenceLines)] {
		fmt.Fprintf(t.Out, "       | %s\n", Plain(line))
	}
	if more := len(lines) - evidenceLines; more > 0 {
		fmt.Fprintf(t.Out, "       | ... %d more lines in result.json\n", more)
	}
}

func (t Terminal) paint(v Verdict, text string) string {
	if !t.Colour {
		return text
	}
	code := map[Verdict]string{Pass: "32", Fail: "1;31", Inconclusive: "33", Skip: "36"}[v]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
