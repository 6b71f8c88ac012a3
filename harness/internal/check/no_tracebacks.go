package check

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoTracebacks wants no daemon to have logged one.
type NoTracebacks struct {
	scenario.Place
	readsNoResults
	Except []string `yaml:"except" doc:"Globs for the signatures of those that the site logs when all is well, such as 'minion ImportError in *'."`
}

// About implements document.Kind.
func (*NoTracebacks) About() document.About {
	return document.About{Name: "no-tracebacks", Doc: "No daemon logged a Python traceback. Its signature is the daemon's role, the exception and the innermost function of Salt's."}
}

// Subject implements scenario.Condition.
func (*NoTracebacks) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (c *NoTracebacks) DefaultName() string { return c.About().Name }

// Validate implements scenario.Condition.
func (*NoTracebacks) Validate(*scenario.Validator, *scenario.Check) {}

// Need implements scenario.Condition.
func (*NoTracebacks) Need(n *scenario.Needs, _ *scenario.Check) { n.Tracebacks = true }

func (*NoTracebacks) chart() timeline.Subject { return draw("") }

func (c *NoTracebacks) judge(j judge, _ string) result.Check {
	for _, notice := range j.notices() {
		if notice.Trace != "" && !slices.ContainsFunc(c.Except, func(glob string) bool { return glob == notice.Trace || pattern.Glob(glob, notice.Trace) }) {
			return fail("%s logged a traceback: %s\n%s", notice.Node, notice.Trace, notice.Text)
		}
	}
	searched := pick(j.entries, func(e record.Entry) *record.LogMatches { return e.LogMatches })
	for _, node := range j.daemons() {
		if !slices.ContainsFunc(searched, func(m *record.LogMatches) bool { return m.Check == scenario.TracebacksOf(node) }) {
			return inconclusive("the log of %s was not searched for tracebacks", node)
		}
	}
	return pass("no daemon logged a traceback but those listed")
}
