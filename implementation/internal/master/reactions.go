package master

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/value"
)

// reactorBacklogBytes bounds the memory that minions can fill while the reactor is busy.
const reactorBacklogBytes = 256 << 20

func (m *Master) startReactor() error {
	if !m.cfg.HasReactor() {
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
	m.reactor.Store(rules)
	m.answerSaltsReactorRunner(rules)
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

// answerSaltsReactorRunner serves the reactor runner of Salt's own salt-run, which asks through events.
func (m *Master) answerSaltsReactorRunner(rules *reactor.Reactor) {
	events := m.bus.Subscribe("salt/run/")
	m.tasks.Go(func() {
		defer events.Close()
		for packed, err := events.NextPacked(m.life); err == nil; packed, err = events.NextPacked(m.life) {
			_, verb, isRequest := strings.Cut(packed.Tag, "/"+reactor.ManageTag)
			if !isRequest || cluster.FromPeer(packed) {
				continue
			}
			event, _ := packed.Unpack() // a malformed one has no key
			if user, known := m.users.identify(text(event.Data, "key"), ""); !known || !user.unlimited {
				slog.Error("Dropped a request to the reactor that lacks the master's key")
			} else if tag, answer := rules.Answer(verb, event.Data); answer != nil {
				m.fire(m.life, reactor.ManageTag+tag, answer)
			}
		}
	})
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
