package check

import (
	"encoding/json"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Result wants each result of a step to meet one condition.
type Result struct {
	OfResults
	Equals  *scenario.Data `yaml:"equals,choice" doc:"It equals this value."`
	Has     *string        `yaml:"has,choice" doc:"It has this key."`
	Matches *scenario.Data `yaml:"matches,choice" doc:"It matches this pattern."`
	Avoids  *scenario.Data `yaml:"avoids,choice" doc:"It matches this pattern nowhere."`
	AtMost  *float64       `yaml:"at-most,choice" doc:"It is a number up to this."`
	AtLeast *float64       `yaml:"at-least,choice" doc:"It is a number from this on."`
	Status  *int           `yaml:"status,choice" doc:"The command has this exit status or HTTP status."`
}

// About implements document.Kind.
func (*Result) About() document.About {
	return document.About{Name: "result", Doc: "Each result of a step meets a condition."}
}

// Need implements scenario.Condition.
func (c *Result) Need(n *scenario.Needs, _ *scenario.Check) {
	if c.Status != nil || c.Equals != nil || c.Matches != nil {
		n.Of(c.Step).ExactBounds = true
	}
}

func (c *Result) chart() timeline.Subject { return draw("") }

// expect adds the failures that the check describes, if it passes.
func (c *Result) expect(j judge, step *scenario.Step, e *expectation) {
	switch {
	case c.Status == nil && c.Equals == nil && c.Matches == nil, c.judge(j, "").Verdict != result.Pass:
	case c.Matches != nil:
		e.patterns = append(e.patterns, pattern.Decode(c.Matches.JSON()))
	case c.Equals != nil, isError(*c.Status, step):
		e.anything = true
	}
}

func (c *Result) doesWithoutResult() bool { return c.Status != nil }

func (c *Result) judge(j judge, _ string) result.Check {
	// each judges by a function that finds where a result is wrong.
	each := func(success string, find func(got any) *pattern.Finding) result.Check {
		return j.eachResult(c.Step, success, func(_ command, got any) string {
			if finding := find(got); finding != nil {
				return "gave " + finding.String()
			}
			return ""
		})
	}
	switch {
	case c.Equals != nil:
		want := pattern.Decode(c.Equals.JSON())
		return each("gave "+pattern.Show(want), func(got any) *pattern.Finding { return pattern.Difference(want, got) })
	case c.Has != nil:
		return each("gave a "+*c.Has, func(got any) *pattern.Finding {
			if fields, _ := got.(answers); fields[*c.Has] == nil {
				return &pattern.Finding{Got: got, Problem: "which has no " + *c.Has}
			}
			return nil
		})
	case c.Matches != nil:
		want := pattern.Decode(c.Matches.JSON())
		return each("matched "+pattern.Show(want), func(got any) *pattern.Finding { return pattern.Mismatch(want, got) })
	case c.Avoids != nil:
		want := pattern.Decode(c.Avoids.JSON())
		return each("matched "+pattern.Show(want)+" nowhere", func(got any) *pattern.Finding {
			finding := pattern.Search(want, got)
			if finding != nil {
				finding.Problem = "which matches " + pattern.Show(want)
			}
			return finding
		})
	case c.Status != nil:
		return j.status(c.Step, *c.Status)
	}
	want := bounds{c.AtLeast, c.AtMost}
	return each("gave "+want.String(), func(got any) *pattern.Finding {
		number, _ := got.(json.Number)
		if n, err := number.Float64(); err != nil || !want.hold(n) {
			return &pattern.Finding{Got: got, Problem: "not " + want.String()}
		}
		return nil
	})
}

func (j judge) status(step string, want int) result.Check {
	ran := 0
	for op := range j.commands(step) {
		if ran++; op.TimedOut {
			return inconclusive("`%s` was still running at its deadline\n%s", op.Command, op.Output)
		} else if op.Status != want {
			return fail("`%s` gave status %d, not %d%s", op.Command, op.Status, want, causeOf(op.Operation))
		}
	}
	if ran == 0 {
		return inconclusive("step %s ran no command", step)
	}
	return pass("%s gave status %d", count(ran, "command"), want)
}

// causeOf is what a result, or else the rest of the output, says of a wrong status.
func causeOf(op *record.Operation) string {
	got := pattern.Decode(op.Result)
	if got == nil || got == "" {
		return "\n" + op.Output
	}
	return ": " + answer.Why(got) + "\n" + op.Output
}
