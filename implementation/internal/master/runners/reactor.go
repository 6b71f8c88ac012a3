package runners

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
)

// unusedChoices are arguments that Salt takes and does nothing with.
type unusedChoices struct {
	Saltenv string `arg:"saltenv" default:"base"`
	Test    any    `arg:"test"`
}

type addRuleArgs struct {
	Tag   string `arg:"event,required"`
	Files any    `arg:"reactors,required"`
	unusedChoices
}

type deleteRuleArgs struct {
	Tag string `arg:"event,required"`
	unusedChoices
}

type leaderArgs struct {
	Leader bool `arg:"value" default:"true"`
}

func reactorRunners() []*runner {
	return []*runner{
		onReactor("reactor.list", "List the running reactor's rules.", func(r *reactor.Reactor, _ unusedChoices) any { return r.List() }),
		onReactor("reactor.add", "Add a rule until the master stops.", func(r *reactor.Reactor, a addRuleArgs) any { return r.Add(a.Tag, a.Files) }),
		onReactor("reactor.delete", "Remove a rule until the master stops.", func(r *reactor.Reactor, a deleteRuleArgs) any { return r.Delete(a.Tag) }),
		onReactor("reactor.is_leader", "Say whether this master reacts.", func(r *reactor.Reactor, _ function.NoArgs) any { return r.IsLeader() }),
		onReactor("reactor.set_leader", "Have this master react, or leave that to another.", func(r *reactor.Reactor, a leaderArgs) any {
			r.SetLeader(a.Leader)
			return a.Leader
		}),
	}
}

// onReactor makes a runner that acts on the master's reactor. Outside the master it has the master run it. Salt's
// sends the master's key over the event bus instead, where every listener can read it.
func onReactor[A any](name, doc string, act func(*reactor.Reactor, A) any) *runner {
	errNotRunning := errors.New("Reactor system is not running.")
	within := function.New(name, doc, func(_ context.Context, e *env, a A) (any, error) {
		running := e.options.Reactor()
		if running == nil {
			return nil, errNotRunning
		}
		return act(running, a), nil
	})
	return within.Around(func(ctx context.Context, e *env, args function.Args, within *runner) (any, error) {
		if e.options.Reactor != nil {
			return within.Call(ctx, e, args)
		} else if !e.config.HasReactor() {
			return nil, errNotRunning
		}
		outcome, err := e.client.Runner(ctx, name, args, localclient.Credentials{})
		if err == nil && !outcome.Success {
			e.setRetcode(1)
		}
		return outcome.Value, err
	})
}
