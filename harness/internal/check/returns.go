package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// returnsComplete wants every return that is due on the event bus exactly once.
func (j judge) returnsComplete() result.Check {
	var ledger record.Ledger
	// What is published after the last step, say by a schedule, had no time to be answered.
	end, _ := j.lastWork()
	for _, entry := range j.entries.Before(end).Of(record.LedgerKinds) {
		ledger.Add(entry)
	}
	return j.balance(&ledger, nil)
}

// returns wants the same of one step's jobs, whatever was broken meanwhile.
func (j judge) returns(step string) result.Check {
	begin, end, ok := j.span(step)
	if !ok {
		return notFinished(step)
	}
	ledger, jobs := record.Ledger{Strict: true}, map[string]bool{}
	for i, entry := range j.entries.Of(record.LedgerKinds) {
		if ledger.Add(entry); i > begin && i < end && entry.Ack != nil {
			jobs[entry.Ack.JID] = true
		} else if e := entry.Event; i > begin && i < end && e != nil && e.IsPublish() && e.Function != "saltutil.find_job" {
			jobs[e.JID] = true
		}
	}
	if len(jobs) == 0 {
		return inconclusive("step %s published no job", step)
	}
	return j.balance(&ledger, jobs)
}

// balance judges the given jobs, or all.
func (j judge) balance(ledger *record.Ledger, jobs map[string]bool) result.Check {
	lost, doubled, due, missing := map[string][]string{}, map[string][]string{}, 0, 0
	for d, arrivals := range ledger.Owed() {
		if jobs != nil && !jobs[d.JID] {
			continue
		}
		if due++; arrivals == record.Once {
			continue
		}
		job := d.JID
		if d.Master != j.master() {
			job += " on " + d.Master
		}
		if arrivals == record.Never {
			lost[job], missing = append(lost[job], d.Minion), missing+1
		} else {
			doubled[job] = append(doubled[job], d.Minion)
		}
	}
	end, settled := j.lastWork()
	switch {
	case len(doubled) > 0:
		return fail("returns came more than once: %s", firstJob(doubled))
	case !settled || len(j.gaps()) > 0:
		return inconclusive("the event bus was not observed until the last job was over")
	case due == 0:
		return skip("no return was due")
	case missing == 0:
		return pass("%s came, each exactly once", count(due, "return"))
	}
	text := fmt.Sprintf("%d of %d returns never reached the event bus: %s", missing, due, firstJob(lost))
	master, working := j.master(), j.entries.Before(end)
	if !record.ActivityOf(working, master, working.Last().At-j.scenario.Patience).Idle() {
		return inconclusive("%s, but %s was still busy or the machine starved", text, master)
	}
	return fail("%s", text)
}

func firstJob(minionsByJob map[string][]string) string {
	jid := slices.Min(slices.Collect(maps.Keys(minionsByJob)))
	text := fmt.Sprintf("job %s from %s", jid, result.Ranges(minionsByJob[jid]))
	if len(minionsByJob) > 1 {
		text += ", and " + count(len(minionsByJob)-1, "other job")
	}
	return text
}
