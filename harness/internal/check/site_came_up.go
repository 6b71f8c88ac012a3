package check

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SiteCameUp names a standard check.
const SiteCameUp = "site-came-up"

var siteCameUp = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, About: document.About{
		Name: SiteCameUp, Doc: "Every daemon started and every minion signed in. It never fails, but is inconclusive.",
	}},
	judge: judge.siteCameUp,
}

// wasPlayed reports whether the run got far enough for the other checks to say anything.
func (j judge) wasPlayed() bool {
	if j.load != nil {
		return len(j.load.stages) > 0
	}
	return j.cameUp()
}

// siteCameUp never fails: a site that does not start says nothing of the bug, and may be the scenario's own fault.
func (j judge) siteCameUp() result.Check {
	switch {
	case j.load != nil && j.wasPlayed():
		return result.Check{} // fleet-signed-in says more.
	case j.load != nil && j.cameUp():
		return inconclusive("no load ran: %s", j.problem())
	case j.cameUp() && j.scenario.Needs.StepsJoinFleet:
		return pass("%s signed in, and the virtual ones are left to the steps", count(len(j.scenario.NodesWith(scenario.Minion)), "real minion"))
	case j.cameUp():
		virtual, daemons := j.signedIn()
		return pass("%d of %d virtual and %d of %d real minions signed in%s",
			virtual, j.scenario.VirtualMinions(), daemons, len(j.scenario.NodesWith(scenario.Minion)), j.standInNote())
	}
	for _, exit := range j.exits() {
		if !exit.Asked {
			return inconclusive("%s would not start: it %s; its log ends:\n%s", exit.Node, howItEnded(exit), exit.Log)
		}
	}
	return inconclusive("%s", j.problem())
}

func (j judge) cameUp() bool {
	for _, entry := range j.entries.Of(record.Probes) {
		if entry.Sample.Purpose == record.Baseline {
			return true
		}
	}
	return false
}

func (j judge) signedIn() (virtual, daemons int) {
	seen := map[string]bool{}
	for _, entry := range j.entries.Of(record.Readies) {
		ready := entry.Ready
		switch {
		case seen[ready.Minion]:
		case ready.Virtual:
			virtual++
		default:
			daemons++
		}
		seen[ready.Minion] = true
	}
	return virtual, daemons
}
