package check

import (
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// standIns are the real minions that took the place of a fleet.
func (j judge) standIns() []*record.Start {
	return pick(j.entries, func(e record.Entry) *record.Start {
		if e.Start != nil && e.Start.StandsInFor != "" {
			return e.Start
		}
		return nil
	})
}

// admitStandIns makes them nodes of the scenario, so that every check treats them as it does any real minion.
func (j judge) admitStandIns() {
	for _, start := range j.standIns() {
		masters := j.scenario.Nodes[start.StandsInFor].Masters
		j.scenario.Nodes[start.Node] = scenario.Node{Name: start.Node, Role: scenario.Minion, Masters: masters}
	}
}

// standInNote keeps a small site from being taken for the large one that the scenario asked for.
func (j judge) standInNote() string {
	if n := len(j.standIns()); n > 0 {
		return fmt.Sprintf("; %d stand in for virtual ones, which this Salt cannot serve", n)
	}
	return ""
}
