package site

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// WatchPillar has each master's host read the pillar that the master is going to store.
func (s *Site) WatchPillar(ctx context.Context) error {
	var virtual []string
	ids := map[string]bool{}
	for _, fleet := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		virtual = append(virtual, fleet.Prefix)
		for _, id := range s.namesOf(fleet.Name, fleet.Prefix).IDs {
			ids[id] = true
		}
	}
	for _, master := range s.DaemonsWith(scenario.Master) {
		if err := master.Host.WatchPillar(ctx, pillar.Cache{Root: master.Host.Info.Root, Dir: master.CacheDir(), Virtual: virtual, VirtualIDs: ids}); err != nil {
			return err
		}
	}
	return nil
}

// Pillar gathers what the hosts have seen of the site's pillar.
func (s *Site) Pillar() pillar.Findings {
	ctx, cancel := context.WithTimeout(context.Background(), lastWordsTimeout)
	defer cancel()
	var all pillar.Learner
	for _, host := range s.hosts {
		if host.Host == nil {
			continue
		}
		found, err := host.Pillar(ctx)
		if err != nil {
			found = pillar.Findings{Unanswered: host.spec.Name}
		}
		all.Merge(found)
	}
	return all.Findings()
}
