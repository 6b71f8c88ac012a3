package fleet

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

// saltutil simulates the functions of that module with which reactors and schedules keep a minion up to date.
func (p *process) saltutil(ctx context.Context, name string, args arguments) (done outcome, known bool) {
	switch name {
	case "find_job":
		return outcome{result: p.findJob(fmt.Sprint(args.at(0, "jid")))}, true
	case "running":
		return outcome{result: p.otherJobs("saltutil.running")}, true
	case "refresh_pillar", "pillar_refresh":
		return p.askForPillar(ctx, args.at(0, "wait") == true, args.at(2, "clean_cache") != false), true
	case "refresh_grains":
		if args.keywords.At("refresh_pillar") == false {
			return outcome{result: true}, true
		}
		return p.askForPillar(ctx, false, args.keywords.At("clean_pillar_cache") == true), true
	case "refresh_modules", "refresh_beacons", "refresh_matchers":
		return outcome{result: true}, true
	case "refresh_resources":
		p.work.Go(func() { p.registerResources(p.ctx) })
		return outcome{result: true}, p.fleet.release.registersResources()
	}
	kind, syncs := strings.CutPrefix(name, "sync_")
	if kinds := p.fleet.release.extensionKinds(); !syncs || kind != "all" && !slices.Contains(kinds, kind) {
		return outcome{}, false
	}
	return p.sync(ctx, kind, args), true
}

// askForPillar leaves the request to the daemon, so that the job's return does not wait for it unless it is told to.
func (p *process) askForPillar(ctx context.Context, wait, cleanCache bool) outcome {
	if wait {
		return outcomeOf(true, p.refreshPillar(ctx, cleanCache))
	}
	p.work.Go(func() { _ = p.refreshPillar(p.ctx, cleanCache) }) // Observer.Request has the error.
	return outcome{result: true}
}

func (p *process) sync(ctx context.Context, kind string, args arguments) outcome {
	run := stateRun{fileClient: p.newFileClient(p.loadingTime())}
	defer run.channel.Close()
	envs := []string{"base"}
	if given := args.at(0, "saltenv"); given != nil {
		envs = words(given, commas)
	} else if err := run.prepare(ctx, "", nil, p.pillar()); err != nil {
		return run.failure(err)
	} else if selected, err := run.assigned(ctx); err != nil {
		return run.failure(err)
	} else if len(selected) > 0 {
		envs = envsOf(selected)
	}
	kinds := []string{kind}
	if kind == "all" {
		kinds = p.fleet.release.extensionKinds()
	}
	synced := run.syncExtensions(ctx, kinds, envs)
	if run.err != nil {
		return run.failure(nil)
	}
	if (kind == "all" || kind == "grains") && args.at(1, "refresh") != false {
		p.askForPillar(ctx, false, args.keywords.At("clean_pillar_cache") == true)
	}
	if kind != "all" {
		return outcome{result: synced.At(kind)}
	}
	return outcome{result: synced}
}

// loadingTime is what a real minion spends between the requests of a function that compiles or syncs and applies
// nothing, which is about ten times what it takes to start a job.
func (m *minion) loadingTime() time.Duration {
	return 10 * time.Duration(m.fleet.config.Profile.JobStart.At(m.draw()))
}

func envsOf(selected []rehearsal.Selection) (envs []string) {
	for _, selection := range selected {
		envs = append(envs, selection.Env)
	}
	return envs
}

// syncExtensions fetches custom modules, and loads none of them. It lists by kind those that were new to the minion.
func (r *stateRun) syncExtensions(ctx context.Context, kinds, envs []string) *value.Map {
	synced := value.NewMap()
	for _, kind := range kinds {
		folder, fetched := strings.TrimSuffix(kind, "modules"), []any{}
		if folder == "" {
			folder = kind
		}
		for _, env := range envs {
			paths, _ := r.names(ctx, "_file_list", env, "") // The run ends on r.err.
			for _, file := range paths {
				name, inFolder := strings.CutPrefix(file, "_"+folder+"/")
				if !inFolder || !slices.Contains([]string{".py", ".pyx", ".so", ".zip"}, path.Ext(name)) {
					continue
				}
				before := r.downloads
				if _, _, err := r.cache(ctx, env, file, false); err == nil && r.downloads > before {
					fetched = append(fetched, folder+"."+strings.ReplaceAll(strings.TrimSuffix(name, path.Ext(name)), "/", "."))
				}
			}
		}
		synced.Set(kind, fetched)
	}
	return synced
}
