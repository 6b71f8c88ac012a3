package mastertrees

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

func (t *Trees) pythonSource(kind pyhost.Kind) pyhost.Source {
	source := pyhost.Source{Kind: kind, UtilsDirs: append(slices.Clip(t.cfg.UtilsDirs), filepath.Join(t.cfg.ExtensionModules, "utils"))}
	switch kind {
	case pyhost.Engines:
		source.Dirs, source.Disabled = slices.Clip(t.cfg.EnginesDirs), t.cfg.DisableEngines
	case pyhost.Returners:
		source.Dirs, source.Disabled = slices.Clip(t.cfg.ReturnerDirs), t.cfg.DisableReturners
	case topsKind:
		source.Dirs = slices.Clip(t.cfg.TopsDirs)
	}
	for _, dir := range t.cfg.ModuleDirs {
		source.Dirs = append(source.Dirs, filepath.Join(dir, string(kind)), filepath.Join(dir, "_"+string(kind)))
	}
	source.Dirs = append(source.Dirs, filepath.Join(t.cfg.ExtensionModules, string(kind)))
	return source
}

// Scope gives a Python extension the master's options, grains and execution functions.
func (t *Trees) Scope() pyhost.Scope {
	return pyhost.Scope{Opts: options{t.cfg}.Opts, Grains: t.functions.Grains, Salt: t.functions}
}

// Engines loads the Python engines.
func (t *Trees) Engines(ctx context.Context, scope pyhost.Scope) (*pyhost.Library, error) {
	return t.python.Load(ctx, t.pythonSource(pyhost.Engines), scope)
}

func (t *Trees) pythonPillars(ctx context.Context) *pyhost.Library {
	return t.Extensions(pyhost.Pillar).load(ctx)
}

func (t *Trees) pythonPillar(ctx context.Context, name string, call pillar.SourceCall) (*value.Map, error) {
	library := t.pythonPillars(ctx)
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
	scope := t.Scope()
	scope.Grains = func() *value.Map { return call.Grains }
	scope.Opts = func() *value.Map {
		opts := t.cfg.Opts.Clone()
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
