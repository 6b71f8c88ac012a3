package check

import (
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Cost bounds what each command of a step uses.
type Cost struct {
	OfStep
	readsNoResults
	Of      scenario.Measure `yaml:"of,required" oneof:"memory cpu" doc:"The most that one of its processes had resident, or the seconds of them all."`
	Against string           `yaml:"against" doc:"A step that is the control."`
	AtMost  scenario.Size    `yaml:"at-most,required" doc:"The limit. With a control, how many times the most that this used."`
}

// About implements document.Kind.
func (*Cost) About() document.About {
	return document.About{Name: "cost", Doc: "No tool or script of the step used more memory or CPU than a limit. Memory under about 20 MB reads as that much."}
}

// Validate implements scenario.Condition.
func (c *Cost) Validate(v *scenario.Validator, check *scenario.Check) {
	v.OneOf(check.Line, "step", c.Against, v.Earlier)
	for _, name := range []string{c.Step, c.Against} {
		if step := v.Step(name); step != nil && !step.IsProgram {
			v.Problem(check.Line, "cost judges a tool or a script, and step %s is neither", name)
		}
	}
}

// Need implements scenario.Condition.
func (*Cost) Need(*scenario.Needs, *scenario.Check) {}

func (*Cost) chart() timeline.Subject { return draw("") }

// most is 0 if any command of the step was not measured to its end.
func (c *Cost) most(j judge, step string) (most float64) {
	for op := range j.commands(step) {
		used := map[scenario.Measure]float64{scenario.Memory: float64(op.Memory), scenario.CPU: op.CPU.Seconds()}[c.Of]
		if op.TimedOut || op.Memory == 0 {
			return 0
		}
		most = max(most, used)
	}
	return most
}

func (c *Cost) judge(j judge, _ string) result.Check {
	used, limit := c.most(j, c.Step), float64(c.AtMost)
	text := fmt.Sprintf("step %s used up to %s", c.Step, quantity(used, c.Of))
	if c.Against != "" {
		control := c.most(j, c.Against)
		if control == 0 {
			return inconclusive("the %s of step %s was not measured", c.Of, c.Against)
		}
		limit, text = limit*control, text+fmt.Sprintf(", and step %s %s", c.Against, figure(control, c.Of))
	}
	switch {
	case used == 0:
		return inconclusive("the %s of step %s was not measured", c.Of, c.Step)
	case used > limit:
		return fail("%s, where the limit is %s", text, figure(limit, c.Of))
	}
	return pass("%s", text)
}
