package check

import (
	"fmt"
	"math"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoGrowth bounds what a daemon gains with each operation of a step.
type NoGrowth struct {
	OfMeasure
	Per   string        `yaml:"per,required" doc:"The step."`
	Limit scenario.Size `yaml:"limit,required" doc:"For each operation, or each second of an idle."`
}

// About implements document.Kind.
func (*NoGrowth) About() document.About {
	return document.About{Name: "no-growth", Doc: "A measure grew by at most the limit, over a repeated step, a `flood`, a `wait` or an `idle`, or in its second half. " +
		"It fails if both halves grew more."}
}

// Subject implements scenario.Condition.
func (c *NoGrowth) Subject() string { return c.Per }

// Validate implements scenario.Condition.
func (c *NoGrowth) Validate(v *scenario.Validator, check *scenario.Check) {
	c.OfMeasure.Validate(v, check)
	if step := v.Step(c.Per); step != nil && !step.HasHalves && !step.IsRepeated() {
		v.Problem(check.Line, "no-growth needs a flood, an idle, or a repeat or wait of 2 or more, and %s is none of them", step.Name)
	}
}

// Need implements scenario.Condition.
func (c *NoGrowth) Need(n *scenario.Needs, _ *scenario.Check) {
	n.Of(c.Per).Marks = true
	n.Measure(c.Node, c.Gauge)
}

func (c *NoGrowth) judge(j judge, _ string) result.Check {
	node := c.Label(c.Node)
	marks, ok := j.marks(node, c.Per)
	if !ok {
		return notMeasured(node, c.Per)
	}
	if doubt, found := j.doubtsMarks(node, c.Per, c.Gauge, marks); found {
		return doubt
	}
	step := j.scenario.Step(c.Per)
	operations := func(from, to int) float64 {
		if step.IsTimed {
			return (marks[to].Clock - marks[from].Clock).Seconds()
		}
		return float64(marks[to].Done - marks[from].Done)
	}
	rate := func(from, to int) float64 {
		return (c.Of.Level(marks[to]) - c.Of.Level(marks[from])) / operations(from, to)
	}
	limit, noun := float64(c.Limit), step.Unit
	text := fmt.Sprintf("%s gained %s per %s (%s, %s, %s over %s)", node, quantity(max(0, rate(0, 2)), c.Of), noun,
		figure(c.Of.Level(marks[0]), c.Of), figure(c.Of.Level(marks[1]), c.Of), figure(c.Of.Level(marks[2]), c.Of),
		count(int(math.Round(operations(0, 2))), noun))
	switch growthOf(rate).against(upTo(limit)) {
	case flat:
		return pass("%s", text)
	case levelledOff:
		return pass("%s, and levelled off", text)
	case leaking:
		return fail("%s, where the limit is %s%s", text, figure(limit, c.Of), mostlyIn(marks[0], marks[2], c.Of))
	}
	return inconclusive("%s, nearly all in the second half, which is neither steady growth nor none", text)
}
