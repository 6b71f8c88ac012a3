package master

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/engines"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
)

// engineRestartPause separates the runs of an engine that keeps ending.
const engineRestartPause = 10 * time.Second

// startEngines keeps each engine of the engines option running.
func (m *Master) startEngines() {
	if len(m.cfg.Engines) == 0 {
		return
	}
	scope := m.trees.Scope()
	scope.Runners = ownRunners{m}
	library, err := m.trees.Engines(m.life, scope)
	if err != nil {
		slog.Error("Cannot load the engines", "error", err)
	}
	for _, engine := range m.cfg.Engines {
		if slices.Contains(m.cfg.DisableEngines, engine.Module) {
			slog.Warn("Not starting an engine that disable_engines names", "engine", engine.Module)
		} else if engine.Module != "reactor" { // built in, and started by its own option
			m.tasks.Go(func() { m.runEngine(library, engine.Module, function.Args{Keywords: engine.Keywords}, scope) })
		}
	}
}

func (m *Master) runEngine(library *pyhost.Library, name string, args function.Args, scope pyhost.Scope) {
	builtin := engines.Builtin(name)
	for {
		var err error
		if builtin != nil && !library.Has(name+".start") {
			_, err = builtin.Call(m.life, engines.Host{ID: m.cfg.ID, Fire: m.events.Fire}, args)
		} else {
			_, err = library.Call(m.life, name+".start", args, scope)
		}
		if m.life.Err() != nil {
			return
		}
		if _, missing := errors.AsType[*function.NotAvailableError](err); missing && !library.Has(name+".start") {
			slog.Error("An engine is not available; saltgo has reactor, script, webhook and a site's own Python engines", "engine", name, "error", err)
			return
		}
		if err != nil {
			slog.Error("An engine failed, and will be started again", "engine", name, "error", err)
		} else {
			slog.Warn("An engine has ended and will be started again", "engine", name, "after", engineRestartPause)
		}
		if delay.Sleep(m.life, engineRestartPause) != nil {
			return
		}
	}
}
