package check

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoSpin wants no process of a daemon to run all through a step.
type NoSpin struct {
	scenario.Place
	readsNoResults
	Node   string `yaml:"node,required" doc:"The daemon."`
	During string `yaml:"during,required" doc:"The step."`
}

// About implements document.Kind.
func (*NoSpin) About() document.About {
	return document.About{Name: "no-spin", Doc: "No process was runnable in 90% of the step's samples. It needs 5, and they come once a second."}
}

// Subject implements scenario.Condition.
func (c *NoSpin) Subject() string { return c.During }

// Validate implements scenario.Condition.
func (c *NoSpin) Validate(v *scenario.Validator, check *scenario.Check) { v.Daemon(check.Line, c.Node) }

// Need implements scenario.Condition.
func (*NoSpin) Need(*scenario.Needs, *scenario.Check) {}

func (c *NoSpin) chart() timeline.Subject { return draw(c.Node, timeline.CPU) }

// judge looks at each process from its first sample on, since the step may be what starts it.
func (c *NoSpin) judge(j judge, _ string) result.Check {
	begin, end, ok := j.span(c.During)
	if !ok {
		return notFinished(c.During)
	}
	samples, total := samplesOf(j.entries.From(begin).Before(end), record.Ticks, c.Node), 0
	for range samples {
		total++
	}
	if total < fewestSamples {
		return inconclusive("%s has %s during step %s, and %d are needed", c.Node, count(total, "sample"), c.During, fewestSamples)
	}
	if verdict, found := firstSpin(c.Node, samples, min(total/2, total-fewestSamples)+1, "during step "+c.During); found {
		return verdict
	}
	return pass("no process of %s kept running in %s during step %s", c.Node, count(total, "sample"), c.During)
}
