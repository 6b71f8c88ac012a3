package site

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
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
	for _, wave := range s.waves() {
		awaited := map[string]string{}
		for _, shard := range wave {
			names := s.namesOf(shard.Node.Name, shard.prefix)
			for i := 0; i < shard.Minions.Count && inPlan == nil; i++ {
				awaited[names.Of(shard.Minions.First+i)] = shard.Name
			}
			if err := s.startShard(ctx, shard, inPlan); err != nil {
				return err
			}
		}
		if err := s.awaitMinions(ctx, "signing in virtual minions"+s.nameWave(wave), awaited); err != nil {
			return err
		}
	}
	return nil
}

// wavePerCore is how many minions sign in together for each core.
const wavePerCore = 1000

// waves has the fleets of a large site sign in a few masters at a time, since dozens of busy processes spend more on
// taking turns than on work. Each master still meets all of its own shards at once.
func (s *Site) waves() (waves [][]*Shard) {
	waveOf, room := map[string]int{}, 0
	for _, shard := range s.Shards {
		if _, placed := waveOf[shard.master]; !placed {
			if room <= 0 {
				waves, room = append(waves, nil), wavePerCore*runtime.GOMAXPROCS(0)
			}
			waveOf[shard.master], room = len(waves)-1, room-s.spec.Scenario.VirtualMinionsOf(shard.master)
		}
		waves[waveOf[shard.master]] = append(waves[waveOf[shard.master]], shard)
	}
	return waves
}

// nameWave gives its masters, unless it is the only one.
func (s *Site) nameWave(wave []*Shard) string {
	if len(wave) == len(s.Shards) {
		return ""
	}
	masters := map[string]bool{}
	for _, shard := range wave {
		masters[shard.master] = true
	}
	return " of " + strings.Join(slices.Sorted(maps.Keys(masters)), ", ")
}

func (s *Site) startShard(ctx context.Context, shard *Shard, inPlan *agent.LoadShard) error {
	spec := agent.Shard{
		Node: shard.Name, Master: shard.MasterAddress, Transport: s.spec.Transport,
		Prefix: s.namesOf(shard.Node.Name, shard.prefix).Prefix, Minions: shard.Minions, Members: s.members(shard),
		Shards: len(s.Shards), Seed: s.spec.Seed, Profile: string(shard.Node.ProfileText), Load: inPlan,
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
	return shard.Host.StartFleet(ctx, spec)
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
