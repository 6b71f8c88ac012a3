package site

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

func (s *Site) startFleet(ctx context.Context) error {
	awaited := map[string]string{}
	for _, shard := range s.Shards {
		for i := range shard.Minions.Count {
			awaited[fleet.ID(shard.prefix, shard.Minions.First+i)] = shard.Name
		}
		if err := shard.Host.StartFleet(ctx, agent.Shard{
			Node: shard.Name, Master: shard.MasterAddress, Transport: s.plan.Transport, Filtering: s.filtering(),
			Prefix: shard.prefix, Minions: shard.Minions, Seed: s.plan.Seed,
		}); err != nil {
			return err
		}
	}
	return s.awaitMinions(ctx, "signing in virtual minions", awaited)
}
