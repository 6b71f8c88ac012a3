package site

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// standIn replaces each fleet with a few real minions of the master's own Salt, if that cannot serve virtual ones.
// They take the first ids of the fleet, so that a scenario's targets still match.
func (s *Site) standIn(ctx context.Context) error {
	master := s.Master()
	if len(s.Shards) == 0 || !master.Release().NeedsStandIns(s.spec.Transport) {
		return nil
	}
	if user := s.userOfVirtualMinions(); user != "" {
		return fmt.Errorf("%s needs virtual minions, which Salt %s cannot serve over %s", user, master.Release(), s.spec.Transport)
	}
	s.Shards = nil
	for _, node := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		for i := range min(*node.Virtual, release.MaxStandIns) {
			d := s.addDaemon(scenario.Node{Name: fleet.ID(node.Prefix, i+1), Role: scenario.Minion, Masters: node.Masters}, master.salt.Load().target)
			d.standsInFor = node.Name
			if err := s.launch(ctx, d.Host); err != nil {
				return err
			}
			s.observe(d.Host)
		}
	}
	return nil
}

// userOfVirtualMinions names a part of the scenario that real minions cannot play, or is "".
func (s *Site) userOfVirtualMinions() string {
	if part := s.spec.Scenario.Needs.VirtualMinions; part != "" {
		return part
	}
	for _, node := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		if proxied, _ := s.spec.Scenario.Proxied(node.Name, node.Masters[0]); proxied {
			return "a fault on the links of " + node.Name
		}
	}
	return ""
}
