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
	settled, settledAt := false, 0
	for i, entry := range j.entries {
		// What is published after the last step, say by a schedule, had no time to be answered.
		if entry.Sample != nil && entry.Sample.Purpose == record.Idle && settled {
			break
		} else if entry.Sample != nil && entry.Sample.Purpose == record.Final {
			settled, settledAt = true, i
		}
		ledger.Add(entry)
	}
	lost, doubled := map[string][]string{}, map[string][]string{}
	for _, due := range ledger.Due {
		if ledger.Seen[due] == 0 {
			lost[due.JID] = append(lost[due.JID], due.Minion)
		} else if ledger.Seen[due] > 1 {
			doubled[due.JID] = append(doubled[due.JID], due.Minion)
		}
	}
	switch {
	case len(doubled) > 0:
		return fail("returns came more than once: %s", firstJob(doubled))
	case !settled || len(j.gaps()) > 0:
		return inconclusive("the event bus was not observed until the last job was over")
	case len(ledger.Due) == 0:
		return result.Check{Verdict: result.Skip, Message: "the scenario published no job"}
	case len(lost) == 0:
		return pass("%s came, each exactly once", count(len(ledger.Due), "return"))
	}
	text := fmt.Sprintf("%d of %d returns never reached the event bus: %s", ledger.Outstanding(), len(ledger.Due), firstJob(lost))
	master := j.master()
	if !record.ActivityOf(j.entries[:settledAt], master, j.entries[settledAt].At-j.scenario.Patience).Idle() {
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
