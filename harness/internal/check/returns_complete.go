package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// ReturnsComplete names a standard check.
const ReturnsComplete = "returns-complete"

var returnsComplete = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, Waivable: true, About: document.About{
		Name: ReturnsComplete, Doc: "Each return of a published job, and each acknowledged one, reached the event bus exactly once, " +
			"[unless a fault explains it](scenarios.md#what-a-fault-excuses). Behind syndics that holds on every level. " +
			"Under load, every return was delivered, except in classes that have a threshold.",
	},
		Waived: func(n *scenario.Needs) { n.IgnoresReturns = true }},
	judge: judge.returnsComplete,
}

func (j judge) returnsComplete() result.Check {
	if j.load != nil {
		return j.load.finding(ReturnsComplete)
	}
	return j.balance(j.ledger(), nil)
}

// keepLedger leaves out what is published after the last step, say by a schedule, which had no time to be answered.
func (j judge) keepLedger() *record.Ledger {
	ledger := &record.Ledger{}
	end, _ := j.lastWork()
	for _, entry := range j.entries.Before(end).Of(record.LedgerKinds) {
		ledger.Add(entry)
	}
	return ledger
}

// balance judges the given jobs, or all.
func (j judge) balance(ledger *record.Ledger, jobs map[string]bool) result.Check {
	var lost, repeated []record.Delivery
	due := 0
	for d, arrivals := range ledger.Owed() {
		if jobs != nil && !jobs[d.JID] {
			continue
		}
		due++
		switch arrivals {
		case record.Never:
			lost = append(lost, d)
		case record.Repeatedly:
			repeated = append(repeated, d)
		}
	}
	repeats := map[repetition][]record.Delivery{}
	if len(repeated) > 0 {
		for d, cause := range j.explainRepeats(ledger, repeated) {
			repeats[cause] = append(repeats[cause], d)
		}
	}
	notes := ""
	if n := len(repeats[resent]); n > 0 {
		notes = fmt.Sprintf(" but for %d that Salt sent again for want of an acknowledgement", n)
	}
	if n := ledger.Excused(); n > 0 {
		notes += fmt.Sprintf("; %d missing with an excuse", n)
	}
	end, settled := j.lastWork()
	switch {
	case len(repeats[doubled]) > 0:
		return fail("returns came more than once: %s", j.firstJob(repeats[doubled]))
	case !settled || len(j.gaps()) > 0:
		return inconclusive("the event bus was not observed until the last job was over")
	case due == 0:
		return skip("no return was due%s", notes)
	case len(lost) == 0 && len(repeats[unclear]) > 0:
		return inconclusive("returns came more than once, and late enough to have been sent again: %s", j.firstJob(repeats[unclear]))
	case len(lost) == 0:
		return pass("%s came, each exactly once%s", count(due, "return"), notes)
	}
	text := fmt.Sprintf("%d of %d returns never reached the event bus: %s", len(lost), due, j.firstJob(lost))
	master, working := j.master(), j.entries.Before(end)
	if !record.ActivityOf(working, master, working.Last().At-j.scenario.Patience).Idle() {
		return inconclusive("%s, but %s was still busy or the machine starved", text, master)
	}
	return fail("%s", text)
}

func (j judge) firstJob(returns []record.Delivery) string {
	minionsByJob := map[string][]string{}
	for _, d := range returns {
		job := d.JID
		if d.Master != j.master() {
			job += " on " + d.Master
		}
		minionsByJob[job] = append(minionsByJob[job], d.Minion)
	}
	jid := slices.Min(slices.Collect(maps.Keys(minionsByJob)))
	text := fmt.Sprintf("job %s from %s", jid, result.Ranges(minionsByJob[jid]))
	if len(minionsByJob) > 1 {
		text += ", and " + count(len(minionsByJob)-1, "other job")
	}
	return text
}
