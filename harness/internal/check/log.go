package check

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// OfLog is embedded by a kind that looks for lines.
type OfLog struct {
	scenario.Place
	readsNoResults
	Node string `yaml:"node,choice" doc:"The daemon or helper whose log is read."`
	Step string `yaml:"step,choice" doc:"The step whose tools and scripts print the lines."`
	Text string `yaml:"text,required" doc:"A regular expression."`
}

// Subject implements scenario.Condition.
func (c *OfLog) Subject() string { return c.Step }

// Validate implements scenario.Condition.
func (c *OfLog) Validate(v *scenario.Validator, check *scenario.Check) {
	v.EachOf(check.Line, "daemon", []string{c.Node}, slices.Concat(scenario.DaemonRoles, scenario.HelperRoles)...)
	if step := v.Step(c.Step); step != nil && !slices.ContainsFunc(step.Flatten(), func(s *scenario.Step) bool { return s.IsProgram }) {
		v.Problem(check.Line, "step %s runs no tool or script, so it prints nothing", c.Step)
	}
	if _, err := regexp.Compile(c.Text); err != nil {
		v.Problem(check.Line, "text: %v", err)
	}
}

// Need implements scenario.Condition.
func (c *OfLog) Need(n *scenario.Needs, check *scenario.Check) {
	n.Searches = append(n.Searches, c.search(check.Name))
}

func (c *OfLog) search(name string) scenario.Search {
	return scenario.Search{Name: name, Node: c.Node, Step: c.Step, Text: c.Text}
}

func (c *OfLog) chart() timeline.Subject { return draw("") }

// author is who logged the lines.
func (c *OfLog) author() string { return cmp.Or(c.Node, "step "+c.Step) }

// lines is nil if the record does not have this search.
func (c *OfLog) lines(j judge, name string) *record.LogMatches {
	for _, found := range pick(j.entries, func(e record.Entry) *record.LogMatches { return e.LogMatches }) {
		if found.Check == name && (found.Pattern == "" || found.Pattern == c.search(name).Digest()) {
			return found
		}
	}
	return nil
}

func (c *OfLog) notSearched() result.Check {
	return inconclusive("the log of %s was not searched for this text", c.author())
}
