package master

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/value"
)

// engineRestartPause separates the runs of an engine that keeps ending.
const engineRestartPause = 10 * time.Second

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
			if slices.Contains(m.cfg.DisableEngines, module) {
				slog.Warn("Not starting an engine that disable_engines names", "engine", module)
			} else if module != "reactor" { // built in, and started by its own option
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
		if err != nil {
			slog.Error("An engine failed, and will be started again", "engine", name, "error", err)
		} else {
			slog.Warn("An engine has ended and will be started again", "engine", name, "after", engineRestartPause)
		}
		select {
		case <-time.After(engineRestartPause):
		case <-m.life.Done():
			return
		}
	}
}
