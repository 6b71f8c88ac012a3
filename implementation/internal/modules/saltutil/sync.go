package saltutil

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// loadedKinds are the kinds of extension that a saltgo minion runs. The other kinds are copied
// all the same, so that sync_all answers as Salt's does.
var loadedKinds = []string{"beacons", "modules", "states", "grains", "returners", "utils", "engines", "renderers", "pillar"}

func allKinds(env *execution.Env) []string {
	kinds := strings.Fields("clouds beacons modules states sdb grains renderers returners output utils log_handlers " +
		"executors proxymodules engines thorium serializers matchers")
	if env.Config().LocalFiles() {
		kinds = append(kinds, "pillar")
	}
	return kinds
}

func syncFunctions() []*execution.Func {
	funcs := []*execution.Func{
		function.New("saltutil.sync_all", "Fetch every kind of extension from the file server, and list what changed.",
			func(ctx context.Context, env *execution.Env, a syncArgs) (*value.Map, error) {
				return a.sync(ctx, env, allKinds(env), execution.RefreshPillar)
			}),
		execution.Getter("saltutil.list_extmods", "List the extensions that have been fetched, by kind.", listExtensions),
	}
	for _, kind := range loadedKinds {
		reload := execution.RefreshModules
		if kind == "grains" || kind == "pillar" {
			reload = execution.RefreshPillar
		}
		funcs = append(funcs, function.New("saltutil.sync_"+kind, "Fetch salt://_"+kind+", and list what changed.",
			func(ctx context.Context, env *execution.Env, a syncArgs) (any, error) {
				if kind == "pillar" && !env.Config().LocalFiles() {
					return nil, errors.New("Pillar modules can only be synced to masterless minions")
				}
				changed, err := a.sync(ctx, env, []string{kind}, reload)
				return changed.At(kind), err
			}))
	}
	return funcs
}

type syncArgs struct {
	Saltenvs   function.CommaList `arg:"saltenv"`
	Refresh    bool               `arg:"refresh" default:"true"`
	Whitelist  any                `arg:"extmod_whitelist"`
	Blacklist  any                `arg:"extmod_blacklist"`
	CleanCache bool               `arg:"clean_pillar_cache"`
}

// A source is an extension's file on the file server.
type source struct{ path, saltenv string }

func (a syncArgs) sync(ctx context.Context, env *execution.Env, kinds []string, reload execution.Refreshable) (*value.Map, error) {
	report := value.NewMap()
	sources, err := a.list(ctx, env)
	if err != nil {
		return report, err
	}
	touched := false
	for _, kind := range kinds {
		changed, removed, err := a.syncKind(ctx, env, kind, sources)
		if err != nil {
			return report, err
		}
		report.Set(kind, changed)
		touched = touched || removed || len(changed) > 0
		if len(changed) > 0 && !slices.Contains(loadedKinds, kind) {
			slog.Warn("Fetched extensions of a kind that saltgo's minion does not run", "kind", kind)
		}
	}
	// New code is loaded even without refresh, as Salt loads it for the next job.
	if touched {
		err = env.Refresh(ctx, execution.RefreshModules)
	}
	for _, kind := range []string{"states", "renderers", "returners"} { // loaded now, so that a failure is logged now
		if err == nil && pyval.Truthy(report.At(kind)) {
			env.Extensions(kind)
		}
	}
	if err == nil && a.Refresh && reload != execution.RefreshModules {
		err = env.Refresh(ctx, reload)
	}
	return report, err
}

// list finds the extensions of every kind with one request per environment. Later environments win.
func (a syncArgs) list(ctx context.Context, env *execution.Env) (map[string]source, error) {
	saltenvs := []string(a.Saltenvs)
	if len(saltenvs) == 0 {
		saltenvs = topFileEnvs(ctx, env)
	}
	sources := map[string]source{}
	for _, saltenv := range saltenvs {
		files, err := env.Files().List(ctx, saltenv, "_")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if strings.HasSuffix(file, ".py") && filepath.IsLocal(file) {
				sources[file] = source{file, saltenv}
			}
		}
	}
	return sources, nil
}

// topFileEnvs returns the environments that the top file gives this minion, or base.
func topFileEnvs(ctx context.Context, env *execution.Env) []string {
	var saltenvs []string
	top, _ := env.WithOwnRetcode().Call(ctx, "state.show_top", function.Args{})
	if byEnv, ok := top.(*value.Map); ok {
		_ = function.Convert(byEnv.Keys(), &saltenvs)
	}
	if len(saltenvs) == 0 {
		return []string{env.Saltenv("")}
	}
	return saltenvs
}

func (a syncArgs) syncKind(ctx context.Context, env *execution.Env, kind string, sources map[string]source) (changed []any, removed bool, err error) {
	dir := filepath.Join(env.Config().ExtensionModules, kind)
	changed = []any{}
	wanted := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(sources)) {
		relative, ok := strings.CutPrefix(path, "_"+kind+"/")
		name := strings.ReplaceAll(strings.TrimSuffix(relative, ".py"), "/", ".")
		if !ok || !a.allows(env.Config(), kind, name) {
			continue
		}
		code, err := env.Files().Read(ctx, fileclient.Scheme+path, sources[path].saltenv)
		if err != nil {
			return nil, false, err
		}
		local := filepath.Join(dir, relative)
		wanted[local] = true
		if old, err := os.ReadFile(local); err == nil && bytes.Equal(old, code) {
			continue
		}
		if err := atomicfile.Write(local, code, 0o600); err != nil {
			return nil, false, err
		}
		changed = append(changed, kind+"."+name)
	}
	for _, local := range pythonFiles(dir) {
		if env.Config().CleanDynamicModules && !wanted[local] {
			removed, err = true, errors.Join(err, os.Remove(local))
		}
	}
	return changed, removed, err
}

func (a syncArgs) allows(cfg *config.Minion, kind, name string) bool {
	listed := func(given any, configured *value.Map) (listed, hasList bool) {
		if given == nil {
			given = configured
		}
		if byKind, ok := given.(*value.Map); ok {
			given = byKind.At(kind)
		}
		var names function.CommaList
		return names.Bind(given) == nil && slices.Contains(names, name), given != nil
	}
	white, restricted := listed(a.Whitelist, cfg.ExtensionWhitelist)
	black, _ := listed(a.Blacklist, cfg.ExtensionBlacklist)
	return (white || !restricted) && !black
}

func pythonFiles(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ".py") {
			files = append(files, path)
		}
		return nil
	})
	return files
}

func listExtensions(env *execution.Env) *value.Map {
	byKind := value.NewMap()
	for _, kind := range allKinds(env) {
		var names []any
		for _, path := range pythonFiles(filepath.Join(env.Config().ExtensionModules, kind)) {
			names = append(names, strings.TrimSuffix(filepath.Base(path), ".py"))
		}
		if names != nil {
			byKind.Set(kind, names)
		}
	}
	return byKind
}
