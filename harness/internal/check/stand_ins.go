package check

import (
	"fmt"
	"maps"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// standIns are the real minions that took the place of a fleet.
func standIns(entries record.Entries) []*record.Start {
	return pick(entries, func(e record.Entry) *record.Start {
		if e.Start != nil && e.Start.StandsInFor != "" {
			return e.Start
		}
		return nil
	})
}

// withStandIns makes them nodes of a copy of the scenario, so that every check treats them as it does any real minion.
func withStandIns(s *scenario.Scenario, entries record.Entries) *scenario.Scenario {
	more := *s
	more.Nodes = maps.Clone(s.Nodes)
	for _, start := range standIns(entries) {
		more.Nodes[start.Node] = scenario.Node{Name: start.Node, Role: scenario.Minion, Masters: s.Nodes[start.StandsInFor].Masters}
	}
	return &more
}

// standInNote keeps a small site from being taken for the large one that the scenario asked for.
func (j judge) standInNote() string {
	if n := len(standIns(j.entries)); n > 0 {
		return fmt.Sprintf("; %d stand in for virtual ones, which this Salt cannot serve", n)
	}
	return ""
}
