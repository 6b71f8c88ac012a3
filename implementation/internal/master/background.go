package master

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/internal/schedule"
	"github.com/saltsim/saltsim/implementation/value"
)

// engineRestartPause separates the runs of an engine that keeps ending.
const engineRestartPause = 10 * time.Second

// startSchedule runs the runners of the schedule option.
func (m *Master) startSchedule() {
	if m.cfg.Schedule.Len() == 0 {
		return
	}
	scheduler := schedule.New(func(ctx context.Context, job schedule.Job) {
		result := m.runners.Run(ctx, masterjob.Call{Function: job.Function, Args: job.Args, User: m.cfg.User})
		if result.Err != nil && ctx.Err() == nil {
			slog.Error("A scheduled runner failed", "name", job.Name, "error", result.Err)
		}
	})
	if err := scheduler.Set(m.cfg.Schedule, mapping(m.cfg.Opts, "whens")); err != nil {
		slog.Error(err.Error())
	}
	m.tasks.Go(func() { scheduler.Serve(m.life) })
}

// startEngines keeps each Python engine of the engines option running.
func (m *Master) startEngines() {
	entries := list(m.cfg.Opts, "engines")
	if all := mapping(m.cfg.Opts, "engines"); all != nil {
		entries = []any{all}
	}
	if len(entries) == 0 {
		return
	}
	scope := m.site.Scope()
	scope.Runners = ownRunners{m}
	library, err := m.site.Engines(m.life, scope)
	if err != nil {
		slog.Error("Cannot load the engines", "error", err)
	}
	for _, entry := range entries {
		engines, configured := entry.(*value.Map)
		if !configured {
			engines = value.NewMap(pyval.Str(entry), nil)
		}
		for key := range engines.All() {
			name := pyval.Str(key)
			settings := mapping(engines, name).Clone()
			module := cmp.Or(text(settings, "engine_module"), name)
			settings.Delete("engine_module")
			if module != "reactor" { // built in, and started by its own option
				m.tasks.Go(func() { m.runEngine(library, module, function.Args{Keywords: settings}, scope) })
			}
		}
	}
}

func (m *Master) runEngine(library *pyhost.Library, name string, args function.Args, scope pyhost.Scope) {
	for {
		_, err := library.Call(m.life, name+".start", args, scope)
		if m.life.Err() != nil {
			return
		}
		if _, missing := errors.AsType[*function.NotAvailableError](err); missing && !library.Has(name+".start") {
			slog.Error("An engine is not available; saltgo runs only a site's own Python engines", "engine", name, "error", err)
			return
		}
		slog.Warn("An engine has ended and will be started again", "engine", name, "error", err, "after", engineRestartPause)
		select {
		case <-time.After(engineRestartPause):
		case <-m.life.Done():
			return
		}
	}
}

// ownRunners runs runners for the master's engines and templates.
type ownRunners struct{ *Master }

func (e ownRunners) Has(name string) bool { return slices.Contains(e.Names(), name) }

func (e ownRunners) Names() (names []string) {
	for name := range e.runners.Docs(e.life, "").All() {
		names = append(names, pyval.Str(name))
	}
	return names
}

func (e ownRunners) Call(ctx context.Context, name string, args function.Args) (any, error) {
	result := e.runners.Run(ctx, masterjob.Call{Function: name, Args: args, User: e.cfg.User})
	return result.Value, result.Err
}

// keepFetching runs a git update now and then at an interval.
func (m *Master) keepFetching(interval time.Duration, update func(context.Context) error) {
	fetch := func(ctx context.Context) {
		if err := update(ctx); err != nil && ctx.Err() == nil {
			slog.Error("A git remote keeps its last content", "error", err)
		}
	}
	m.tasks.Go(func() { fetch(m.life) })
	m.every(interval, fetch)
}
