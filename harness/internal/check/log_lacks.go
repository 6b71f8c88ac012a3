package check

import (
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// LogLacks wants something not to have been logged.
type LogLacks struct{ OfLog }

// About implements document.Kind.
func (*LogLacks) About() document.About {
	return document.About{Name: "log-lacks", Doc: "No line of a log, or of what a step printed, matches."}
}

// DefaultName implements scenario.Named.
func (c *LogLacks) DefaultName() string { return "log-lacks:" + c.Node + c.Step }

func (c *LogLacks) judge(j judge, name string) result.Check {
	switch found := c.lines(j, name); {
	case found == nil:
		return c.notSearched()
	case found.Lines > 0:
		return fail("%s logged %q on %s", c.author(), found.First, count(found.Lines, "line"))
	}
	return pass("no line that %s logged matches %s", c.author(), c.Text)
}
