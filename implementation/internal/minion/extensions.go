package minion

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/returners"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/store/returner"
	"github.com/saltsim/saltsim/implementation/value"
)

// extensions holds the minion's Python code. Python starts only if there is a file to load.
type extensions struct {
	core *core
	host *pyhost.Host

	mu     sync.Mutex
	loaded map[pyhost.Kind]*execution.Registry
	// loadedGrains outlasts a reload, since the grains do.
	loadedGrains *execution.Registry
}

func newExtensions(c *core) *extensions {
	return &extensions{
		core:   c,
		host:   pyhost.New(pyhost.Config{NewCaller: NewPythonCaller}),
		loaded: map[pyhost.Kind]*execution.Registry{},
	}
}

func (e *extensions) close() { e.host.Close() }

// reload loads the execution modules now, and the other kinds when they are next needed.
func (e *extensions) reload(ctx context.Context) {
	e.mu.Lock()
	e.loaded = map[pyhost.Kind]*execution.Registry{}
	e.mu.Unlock()
	e.core.functions.SetExtensions(e.load(ctx, pyhost.Modules, e.core.backgroundEnv()))
}

func (e *extensions) of(kind pyhost.Kind) *execution.Registry {
	e.mu.Lock()
	generation := e.loaded
	registry, known := generation[kind]
	if kind == pyhost.Grains && e.loadedGrains != nil {
		registry, known = e.loadedGrains, true
	}
	e.mu.Unlock()
	if known {
		return registry
	}
	// No lock is held here, because an extension may call back while it loads. Closing the host ends the wait.
	registry = &execution.Registry{}
	if kind == pyhost.Returners {
		registry.Add(returners.Functions()...)
	}
	registry.SetExtensions(e.load(context.Background(), kind, e.core.backgroundEnv()))
	e.mu.Lock()
	defer e.mu.Unlock()
	generation[kind] = registry
	return registry
}

func (e *extensions) load(ctx context.Context, kind pyhost.Kind, env *execution.Env) ([]*execution.Func, map[string]string) {
	library, err := e.host.Load(ctx, e.source(kind), scopeOf(env))
	if err != nil && !errors.Is(err, pyhost.ErrClosed) {
		slog.Error("Python extensions cannot be loaded", "kind", kind, "error", err)
	}
	return pyhost.Funcs(library, scopeOf), library.Failures
}

func (e *extensions) source(kind pyhost.Kind) pyhost.Source {
	cfg := e.core.cfg
	folders := func(kind string) []string {
		return append(slices.Clip(cfg.ExtensionDirs(kind)), filepath.Join(cfg.ExtensionModules, kind))
	}
	return pyhost.Source{Kind: kind, Dirs: folders(string(kind)), UtilsDirs: folders("utils"), Disabled: cfg.Disabled(string(kind))}
}

func scopeOf(env *execution.Env) pyhost.Scope {
	scope := pyhost.Scope{
		Opts: env.Opts, Grains: env.Grains, Pillar: env.Pillar, Salt: pyhost.Bind(env.Functions(), env),
		Job: env.Job.JID, SetRetcode: env.SetRetcode,
	}
	if states := env.StateFunctions(); states != nil {
		scope.States = states
	}
	return scope
}

// grains runs every function of the _grains modules. One that has a parameter named grains gets the core ones.
func (e *extensions) grains(ctx context.Context, core *value.Map) (layers []*value.Map) {
	env := e.core.backgroundEnv()
	env.SetGrains(core)
	funcs, failures := e.load(ctx, pyhost.Grains, env)
	registry := &execution.Registry{} // so that a state run can tell of the failures without loading again
	registry.SetExtensions(funcs, failures)
	e.mu.Lock()
	e.loadedGrains = registry
	e.mu.Unlock()
	for _, f := range funcs {
		var args function.Args
		if f.Signature().Has("grains") {
			args = args.With("grains", core)
		}
		result, err := f.Call(ctx, env, args)
		if layer, ok := result.(*value.Map); ok {
			layers = append(layers, layer)
		} else if err != nil {
			slog.Error("Failed to load grains", "function", f.Name, "error", err)
		}
	}
	return layers
}

// callReturners hands a result to each of the named returners. Their failures are only logged.
func (c *core) callReturners(ctx context.Context, env *execution.Env, names []string, load *value.Map) {
	var all function.CommaList
	_ = all.Bind(strings.Join(names, ","))
	slices.Sort(all)
	for _, name := range slices.Compact(all) {
		var err error
		if own := c.extensions.of(pyhost.Returners); name != returner.Postgres || own.Has(name+".returner") || slices.Contains(c.cfg.DisableReturners, name) {
			_, err = own.Call(ctx, env, name+".returner", function.Positional(load))
		} else {
			err = returner.SendToPostgres(ctx, func(option string) any { return returnerOption(ctx, env, option) }, load)
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("A returner failed", "returner", name, "jid", load.At("jid"), "error", err)
		}
	}
}

// returnerOption looks a name up as config.option does.
func returnerOption(ctx context.Context, env *execution.Env, name string) any {
	found, _ := env.WithOwnRetcode().Call(ctx, "config.option", function.Positional(name)) // without it the default applies
	return found
}
