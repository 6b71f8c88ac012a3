package check

import (
	"regexp"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// LogLacks wants a daemon not to have logged something.
type LogLacks struct {
	scenario.Place
	readsNoResults
	Node string `yaml:"node,required" doc:"The daemon."`
	Text string `yaml:"text,required" doc:"A regular expression."`
}

// About implements document.Kind.
func (*LogLacks) About() document.About {
	return document.About{Name: "log-lacks", Doc: "No line of a daemon's log matches."}
}

// Subject implements scenario.Condition.
func (*LogLacks) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (c *LogLacks) DefaultName() string { return "log-lacks:" + c.Node }

// Validate implements scenario.Condition.
func (c *LogLacks) Validate(v *scenario.Validator, check *scenario.Check) {
	v.Daemon(check.Line, c.Node)
	if _, err := regexp.Compile(c.Text); err != nil {
		v.Problem(check.Line, "text: %v", err)
	}
}

// Need implements scenario.Condition.
func (c *LogLacks) Need(n *scenario.Needs, check *scenario.Check) {
	n.Searches = append(n.Searches, c.search(check.Name))
}

func (c *LogLacks) search(name string) scenario.Search {
	return scenario.Search{Name: name, Node: c.Node, Text: c.Text}
}

func (c *LogLacks) chart() timeline.Subject { return draw("") }

func (c *LogLacks) judge(j judge, name string) result.Check {
	for _, found := range pick(j.entries, func(e record.Entry) *record.LogMatches { return e.LogMatches }) {
		if found.Pattern != "" && found.Pattern != c.search(name).Digest() {
			continue
		}
		if found.Check == name && found.Lines > 0 {
			return fail("%s logged %q on %s", c.Node, found.First, count(found.Lines, "line"))
		} else if found.Check == name {
			return pass("no line that %s logged matches %s", c.Node, c.Text)
		}
	}
	return inconclusive("the log of %s was not searched for this text", c.Node)
}
