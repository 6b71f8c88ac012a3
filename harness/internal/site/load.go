package site

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// sampleTrees are the fixtures that a plan's master serves, by tree, unless it is given files of its own.
var sampleTrees = map[string]string{"salt/": "profiles/site/states", "pillar/": "profiles/site/pillar"}

func (s *Site) writeSampleTrees(ctx context.Context) error {
	files := map[string]scenario.File{}
	given := slices.Collect(maps.Keys(s.spec.Scenario.Files))
	for tree, folder := range sampleTrees {
		if slices.ContainsFunc(given, func(path string) bool { return strings.HasPrefix(path, tree) }) {
			continue
		}
		err := fs.WalkDir(fixtures.FS, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(fixtures.FS, path)
			files[tree+strings.TrimPrefix(path, folder+"/")] = scenario.File{Content: string(text)}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.Write(ctx, files)
}

// loadShard is nil unless steps join the fleet.
func (s *Site) loadShard() *agent.LoadShard {
	if !s.spec.Scenario.Needs.StepsJoinFleet {
		return nil
	}
	steps := plan.StepsOf(s.spec.Scenario)
	shard := &agent.LoadShard{Remember: s.longestTimeout() + time.Minute, SkipLoading: len(steps) > 0}
	for _, step := range steps {
		ramps := slices.ContainsFunc(step.Stages, func(stage plan.Stage) bool { return stage.Ramp })
		shard.SkipLoading = shard.SkipLoading && step.SignIn.AtOnce > 0 && !ramps
	}
	if d := s.spec.Deployment; d != nil {
		shard.Key, shard.OwnJobsOnly, shard.NoMine = d.Key.PEM(), !d.AnswerAll, !d.WriteMine
	}
	return shard
}

func (s *Site) longestTimeout() (longest time.Duration) {
	for _, op := range plan.OperationsOf(s.spec.Scenario) {
		longest = max(longest, op.Timeout)
	}
	return longest
}

// Rig gets a site that has started ready for load steps.
func (s *Site) Rig(ctx context.Context) (load.Rig, error) {
	rig := load.Rig{Names: s.namesOf(s.Shards[0].Node.Name, s.Shards[0].prefix), Publisher: s.hosts[0].Client}
	for _, shard := range s.Shards {
		rig.Shards = append(rig.Shards, load.Shard{Host: shard.Host.Client, Minions: shard.Minions})
	}
	for _, host := range s.hosts {
		rig.Hosts = append(rig.Hosts, host.Client)
	}
	var access publisher.Access
	mine := true
	if d := s.spec.Deployment; d != nil {
		access, mine, rig.OpenFiles = d.Access, d.WriteMine, probe.OpenFileLimit(d.PID)
		rig.Deployment, rig.Version, rig.PID = d.Address, d.Version, d.PID
	} else {
		master := s.Daemon(s.Shards[0].master)
		access.ConfigDir, rig.Publisher, rig.OpenFiles = master.ConfigDir(), master.Host.Client, master.Host.Info.OpenFiles
		rig.OpenFiles = cmp.Or(uint64(master.Limits.OpenFiles), rig.OpenFiles)
		if api := s.DaemonsWith(scenario.API); len(api) > 0 && api[0].Host == master.Host && s.Running(api[0]) {
			access.API = s.apiAccount()
		}
	}
	rig.Lacks = func(op plan.Operation) string { return lacks(op, access, mine) }
	if !access.CanPublish() {
		return rig, nil
	}
	return rig, rig.Publisher.OpenPublisher(ctx, publisher.Config{
		Access: access, Prefix: rig.Prefix, IDs: rig.IDs, Clients: plan.JobClients(s.spec.Scenario), LongestTimeout: s.longestTimeout(),
	})
}

func lacks(op plan.Operation, access publisher.Access, mine bool) string {
	switch {
	case op.NeedsAPI() && access.API.URL == "":
		return "it goes through salt-api, which takes --api"
	case op.Job != nil && !access.CanPublish():
		return "publishing jobs takes --config-dir or --api"
	case op.Minion != nil && *op.Minion == plan.MinionMine && !mine:
		return "writing mine data to a running master takes --write-mine"
	}
	return ""
}
