package check

import (
	"cmp"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoResidue bounds what a daemon is left with after a step.
type NoResidue struct {
	OfMeasure
	After string        `yaml:"after,required" doc:"The step."`
	Since string        `yaml:"since" doc:"The step before which the level is taken. By default the same."`
	Limit scenario.Size `yaml:"limit" doc:"What it may gain. By default nothing."`
}

// About implements document.Kind.
func (*NoResidue) About() document.About {
	return document.About{Name: "no-residue", Doc: "After a step, a measure is back at the level that it had before."}
}

// Subject implements scenario.Condition.
func (c *NoResidue) Subject() string { return c.After }

// Complete implements scenario.Completer.
func (c *NoResidue) Complete(*scenario.Scenario) { c.Since = cmp.Or(c.Since, c.After) }

// Validate implements scenario.Condition.
func (c *NoResidue) Validate(v *scenario.Validator, check *scenario.Check) {
	c.OfMeasure.Validate(v, check)
	v.OneOf(check.Line, "step", c.Since, v.Earlier)
}

// Need implements scenario.Condition.
func (c *NoResidue) Need(n *scenario.Needs, _ *scenario.Check) {
	n.Of(c.Since).Before, n.Of(c.After).After = true, true
	n.Measure(c.Node, c.Gauge)
}

func (c *NoResidue) judge(j judge, _ string) result.Check {
	node := c.Label(c.Node)
	before, after := j.samplesAt(node, record.Before, c.Since), j.samplesAt(node, record.After, c.After)
	if len(before) == 0 || len(after) == 0 {
		return inconclusive("%s was not measured before step %s and after step %s", node, c.Since, c.After)
	}
	if doubt, found := j.unmeasured(node, c.Gauge, before[0], after[0]); found {
		return doubt
	}
	was, is := c.Of.Level(before[0]), c.Of.Level(after[0])
	text := fmt.Sprintf("%s had %s before step %s and %s after step %s", node, quantity(was, c.Of), c.Since, figure(is, c.Of), c.After)
	if is-was > float64(c.Limit) {
		return fail("%s, where it may gain %s%s", text, figure(float64(c.Limit), c.Of), mostlyIn(before[0], after[0], c.Of))
	}
	return pass("%s", text)
}
