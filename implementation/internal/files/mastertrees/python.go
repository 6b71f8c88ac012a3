package mastertrees

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

// pythonPillars is the loaded _pillar modules, and the state of their files at that time.
type pythonPillars struct {
	sync.Mutex
	library *pyhost.Library
	stamps  []filestamp.Stamp
}

func (s *Site) pythonSource(kind pyhost.Kind) pyhost.Source {
	source := pyhost.Source{Kind: kind, UtilsDirs: append(slices.Clip(s.cfg.UtilsDirs), filepath.Join(s.cfg.ExtensionModules, "utils"))}
	if kind == pyhost.Engines {
		source.Dirs, source.Disabled = slices.Clip(s.cfg.EnginesDirs), s.cfg.DisableEngines
	}
	for _, dir := range s.cfg.ModuleDirs {
		source.Dirs = append(source.Dirs, filepath.Join(dir, string(kind)), filepath.Join(dir, "_"+string(kind)))
	}
	source.Dirs = append(source.Dirs, filepath.Join(s.cfg.ExtensionModules, string(kind)))
	return source
}

// Scope gives a Python extension the master's options, grains and execution functions.
func (s *Site) Scope() pyhost.Scope {
	return pyhost.Scope{Opts: options{s.cfg}.Opts, Grains: s.functions.Grains, Salt: s.functions}
}

// Engines loads the Python engines.
func (s *Site) Engines(ctx context.Context, scope pyhost.Scope) (*pyhost.Library, error) {
	return s.python.Load(ctx, s.pythonSource(pyhost.Engines), scope)
}

// pythonPillars returns the _pillar modules, loading them again after a sync has changed one.
func (s *Site) pythonPillars(ctx context.Context) *pyhost.Library {
	source := s.pythonSource(pyhost.Pillar)
	var stamps []filestamp.Stamp
	for _, dir := range source.Dirs {
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if stamp, err := filestamp.Of(filepath.Join(dir, file.Name())); err == nil && file.Name() != "__pycache__" {
				stamps = append(stamps, stamp)
			}
		}
	}
	loaded := &s.extPillars
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.library == nil || !slices.Equal(stamps, loaded.stamps) {
		library, err := s.python.Load(ctx, source, s.Scope())
		if err != nil {
			slog.Error("Cannot load the Python pillar sources", "error", err)
			return library
		}
		loaded.library, loaded.stamps = library, stamps
	}
	return loaded.library
}

func (s *Site) pythonPillar(ctx context.Context, name string, call pillar.SourceCall) (*value.Map, error) {
	library := s.pythonPillars(ctx)
	name += ".ext_pillar"
	args := function.Args{Positional: []any{call.MinionID, call.Pillar}, Keywords: value.NewMap()}
	switch settings := call.Config.(type) {
	case *value.Map:
		args.Keywords = settings.Clone()
	case []any:
		args.Positional = append(args.Positional, settings...)
	default:
		args.Positional = append(args.Positional, settings)
	}
	if call.ExtraMinionData.Len() > 0 && slices.ContainsFunc(library.Functions, func(f pyhost.Function) bool {
		return f.Name == name && slices.ContainsFunc(f.Signature.Params, func(p function.Param) bool { return p.Name == "extra_minion_data" })
	}) {
		args.Keywords.Set("extra_minion_data", call.ExtraMinionData)
	}
	scope := s.Scope()
	scope.Grains = func() *value.Map { return call.Grains }
	scope.Opts = func() *value.Map {
		opts := s.cfg.Opts.Clone()
		opts.Set("id", call.MinionID)
		opts.Set("grains", call.Grains)
		for name, env := range map[string]string{"saltenv": call.Saltenv, "pillarenv": call.Pillarenv} {
			if env != "" {
				opts.Set(name, env)
			}
		}
		return opts
	}
	result, err := library.Call(ctx, name, args, scope)
	data, isMap := result.(*value.Map)
	if err == nil && !isMap && pyval.Truthy(result) {
		err = fmt.Errorf("it returned a %s, not a mapping", pyval.TypeName(result))
	}
	return data, err
}
