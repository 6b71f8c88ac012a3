package check

import (
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// LogHas wants something to have been logged.
type LogHas struct {
	OfLog
	AtLeast *float64 `yaml:"at-least" default:"1" doc:"The fewest such lines."`
	AtMost  *float64 `yaml:"at-most" doc:"The most."`
}

// About implements document.Kind.
func (*LogHas) About() document.About {
	return document.About{Name: "log-has", Doc: "Some lines of a log, or of what a step printed, match. A log is read before the site shuts down."}
}

// DefaultName implements scenario.Named.
func (c *LogHas) DefaultName() string { return "log-has:" + c.Node + c.Step }

// Validate implements scenario.Condition.
func (c *LogHas) Validate(v *scenario.Validator, check *scenario.Check) {
	c.OfLog.Validate(v, check)
	bounds{c.AtLeast, c.AtMost}.validate(v, check)
}

func (c *LogHas) judge(j judge, name string) result.Check {
	found, want := c.lines(j, name), bounds{c.AtLeast, c.AtMost}
	if found == nil {
		return c.notSearched()
	}
	text := fmt.Sprintf("%s logged %s matching %s", c.author(), count(found.Lines, "line"), c.Text)
	switch {
	case want.hold(float64(found.Lines)):
		return pass("%s", text)
	case j.problem() != "" && float64(found.Lines) < *c.AtLeast:
		return inconclusive("%s, but the steps did not all run", text)
	}
	return fail("%s, and should have logged %s", text, want)
}
