package check

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Returns accounts for the jobs of one step.
type Returns struct {
	OfStep
	readsNoResults
}

// About implements document.Kind.
func (*Returns) About() document.About {
	return document.About{Name: "returns", Doc: "Each job that the step published got exactly one return from each minion that the master named, under that " +
		"job's id. No fault excuses anything."}
}

// Validate implements scenario.Condition.
func (*Returns) Validate(*scenario.Validator, *scenario.Check) {}

// Need implements scenario.Condition.
func (c *Returns) Need(n *scenario.Needs, _ *scenario.Check) {
	n.Of(c.Step).ExactBounds, n.Of(c.Step).Returns = true, true
}

func (c *Returns) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *Returns) judge(j judge, _ string) result.Check {
	begin, end, ok := j.span(c.Step)
	if !ok {
		return notFinished(c.Step)
	} else if !j.boundsAreExact(c.Step) {
		return boundsNotRecorded(c.Step)
	}
	ledger, jobs := record.Ledger{Strict: true}, map[string]bool{}
	for i, entry := range j.entries.Of(record.LedgerKinds) {
		ledger.Add(entry)
		if i > begin && i < end && entry.Ack != nil {
			jobs[entry.Ack.JID] = true
		} else if e := entry.Event; i > begin && i < end && e != nil && e.IsPublish() && e.Function != record.FindJob {
			jobs[e.JID] = true
		}
	}
	if len(jobs) == 0 {
		return inconclusive("step %s published no job", c.Step)
	}
	return j.balance(&ledger, jobs)
}
