package check

import (
	"cmp"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SameResult compares the results of two steps.
type SameResult struct {
	OfResults
	As string `yaml:"as,required" doc:"The other step."`
}

// About implements document.Kind.
func (*SameResult) About() document.About {
	return document.About{Name: "same-result", Doc: "Each result of a step equals the first result of another."}
}

// Validate implements scenario.Condition.
func (c *SameResult) Validate(v *scenario.Validator, check *scenario.Check) {
	c.OfResults.Validate(v, check)
	v.OneOf(check.Line, "step", c.As, v.Earlier)
}

func (c *SameResult) resultSteps() []string { return []string{c.Step, c.As} }

func (c *SameResult) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *SameResult) judge(j judge, _ string) result.Check {
	var reference command
	for reference = range j.commands(c.As) {
		break
	}
	if reference.Operation == nil || reference.Result == nil {
		return inconclusive("step %s gave no result to compare with", c.As)
	}
	want := pattern.Decode(reference.Result)
	return j.eachResult(c.Step, "gave what step "+c.As+" gave", func(_ command, got any) string {
		finding := pattern.Difference(want, got)
		byMinion, isMapping := want.(answers)
		switch {
		case finding == nil:
			return ""
		case isMapping && j.stepOf(reference.Operation).Call.AnswersByMinion():
			return cmp.Or(difference(got, byMinion), "gave "+finding.String())
		}
		return fmt.Sprintf("differed from step %s: it gave %s", c.As, finding)
	})
}
