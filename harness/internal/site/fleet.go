package site

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/host/thrift"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/profile"
)

const (
	// mostPerShard keeps the minions of one host within 10,000 ports.
	mostPerShard = 5000
	// proxiedCost is how many minions' descriptors one takes whose connections go through a proxy.
	proxiedCost = 4
)

// shardSize is the most virtual minions on a host with some limit of open files. Each process costs CPU and memory, so
// there are as few as leave room for the third connection of the minions that are signing in.
func shardSize(openFiles uint64) int { return int(max(min(openFiles*3/8, mostPerShard), proxiedCost)) }

// addShards spreads each fleet evenly over its masters, and over hosts that have some limit of open files.
func (s *Site) addShards(openFiles uint64) {
	for _, node := range s.spec.Scenario.NodesWith(scenario.Fleet) {
		size := shardSize(openFiles)
		for _, master := range node.Masters {
			if proxied, _ := s.spec.Scenario.Proxied(node.Name, master); proxied {
				size = shardSize(openFiles) / proxiedCost
			}
		}
		round := size * len(node.Masters)
		parts := min(*node.Virtual, (*node.Virtual+round-1)/round*len(node.Masters))
		for i := 1; i <= parts; i++ {
			name := node.ShardName(i)
			s.Shards = append(s.Shards, &Shard{
				Name: name, Host: s.addHost(runtime.HostSpec{Name: name}),
				Minions: fleet.ShardOf(*node.Virtual, i, parts), Node: node, prefix: node.Prefix, master: node.ShardMaster(i),
			})
		}
	}
}

// startFleet waits for every minion to join, except in a plan, whose load steps join them.
func (s *Site) startFleet(ctx context.Context) error {
	inPlan := s.loadShard()
	if inPlan != nil && s.spec.Deployment == nil && (s.spec.Own == nil || !s.spec.Own.HasStates()) {
		if err := s.writeSampleTrees(ctx); err != nil {
			return err
		}
	}
	for _, wave := range s.waves() {
		from, awaited := s.spec.Journal.Entries().End(), map[string]string{}
		for _, shard := range wave {
			names := s.namesOf(shard.Node.Name, shard.prefix)
			for i := 0; i < shard.Minions.Count && inPlan == nil; i++ {
				awaited[names.Of(shard.Minions.First+i)] = shard.Name
			}
			if err := s.startShard(ctx, shard, inPlan); err != nil {
				return err
			}
		}
		if err := s.awaitMinions(ctx, "signing in virtual minions"+s.nameWave(wave), from, awaited); err != nil {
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
				waves, room = append(waves, nil), wavePerCore*thrift.Cores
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
