package master

import (
	"context"
	"log/slog"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/value"
)

// reactorBacklogBytes bounds the memory that minions can fill while the reactor is busy.
const reactorBacklogBytes = 256 << 20

func (m *Master) startReactor() error {
	if !pyval.Truthy(m.cfg.Reactor) {
		return nil
	}
	if slices.Contains(m.cfg.DisableEngines, "reactor") {
		slog.Warn("Not starting an engine that disable_engines names", "engine", "reactor")
		return nil
	}
	rules, err := reactor.New(m.cfg.Reactor, m.trees.Renderer())
	if err != nil {
		return err
	}
	if m.parts.Reactions != nil {
		m.parts.Reactions(m.life, rules, reactions{m})
		return nil
	}
	backlog := max(m.cfg.ReactorWorkerHWM, 1)
	limits := reactor.Limits{Backlog: backlog, BacklogBytes: reactorBacklogBytes, Running: backlog}
	// Salt's default of 10 would let long orchestrations starve all others, so only a deliberate limit applies.
	if m.cfg.Given.Has("reactor_worker_threads") {
		limits.Running = max(m.cfg.ReactorWorkerThreads, 1)
	}
	rules.Serve(m.life, &m.tasks, m.bus, reactions{m}, limits)
	return nil
}

// reactions carries out reactions with the master's own authority.
type reactions struct{ *Master }

func (r reactions) Publish(ctx context.Context, job *value.Map) error {
	return r.publishOwn(ctx, job)
}

func (r reactions) Call(ctx context.Context, kind, name string, args function.Args) error {
	call := masterjob.Call{Function: name, Args: args, User: reactor.User}
	switch kind {
	case "runner":
		return r.runners.Run(ctx, call).Err
	case "wheel":
		return r.wheel.Run(ctx, call).Err
	}
	_, err := r.trees.Functions().Call(ctx, name, args)
	return err
}
