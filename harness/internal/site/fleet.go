package site

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// startFleet waits for every minion to join, except in a plan, whose load steps join them.
func (s *Site) startFleet(ctx context.Context) error {
	inPlan := s.loadShard()
	if inPlan != nil && s.spec.Deployment == nil && (s.spec.Own == nil || !s.spec.Own.HasStates()) {
		if err := s.writeSampleTrees(ctx); err != nil {
			return err
		}
	}
	awaited := map[string]string{}
	for _, shard := range s.Shards {
		names := s.namesOf(shard.Node.Name, shard.prefix)
		for i := 0; i < shard.Minions.Count && inPlan == nil; i++ {
			awaited[names.Of(shard.Minions.First+i)] = shard.Name
		}
		spec := agent.Shard{
			Node: shard.Name, Master: shard.MasterAddress, Transport: s.spec.Transport,
			Prefix: names.Prefix, Minions: shard.Minions, Members: s.members(shard), Seed: s.spec.Seed, Profile: string(shard.Node.ProfileText), Load: inPlan,
		}
		holder := &Daemon{Host: shard.Host, site: s}
		if err := holder.write(ctx, "", shard.Node.Files); err != nil {
			return err
		}
		if options := shard.Node.Config.Map(); options != nil {
			spec.Overrides = holder.Expand(saltyaml.Dump(options))
		}
		if s.spec.Own != nil {
			spec.Options = saltyaml.Dump(s.spec.Own.Minion.Options)
		}
		if spec.Profile == "" && inPlan == nil {
			spec.Profile = profile.InstantText()
		}
		if d := s.spec.Deployment; d != nil {
			spec.Filtering, spec.Salt = d.Filtering, d.Version
		} else {
			spec.Filtering, spec.Salt = s.filtering(), s.Master().Version()
		}
		if err := shard.Host.StartFleet(ctx, spec); err != nil {
			return err
		}
	}
	return s.awaitMinions(ctx, "signing in virtual minions", awaited)
}

// WindDownFleet lets the masters stop under their minions without being dialled again by all of them, which on a large
// site starves the machine and fills its table of tracked connections.
func (s *Site) WindDownFleet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.spec.Scenario.Patience)
	defer cancel()
	var told sync.WaitGroup
	for _, shard := range s.Shards {
		if shard.Host.Host != nil {
			told.Go(func() { _ = shard.Host.WindDown(ctx) }) // One that does not hear it ends with its host.
		}
	}
	told.Wait()
}
