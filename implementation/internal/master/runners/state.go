package runners

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/master/runners/orchestrate"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/modules"
	statemodule "github.com/saltsim/saltsim/implementation/internal/modules/state"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type orchestrateArgs struct {
	SLS       any    `arg:"mods,required"`
	Saltenv   string `arg:"saltenv" default:"base"`
	Test      any    `arg:"test"`
	Exclude   any    `arg:"exclude"`
	Pillar    any    `arg:"pillar"`
	Pillarenv any    `arg:"pillarenv"`
	PillarEnc any    `arg:"pillar_enc"`
	Queue     any    `arg:"queue,keyword"`
}

func (a orchestrateArgs) forStateFunction() function.Args {
	args := function.Positional(a.SLS).With("saltenv", a.Saltenv)
	optional := value.NewMap("test", a.Test, "exclude", a.Exclude, "pillarenv", a.Pillarenv, "pillar_enc", a.PillarEnc, "queue", a.Queue)
	for name, setting := range optional.All() {
		if setting != nil {
			args = args.With(name.(string), setting)
		}
	}
	if a.Pillar != nil {
		args = args.With("pillar", a.Pillar)
	}
	return args
}

func stateRunners() []*runner {
	run := function.New("state.orchestrate", "Apply SLS files on the master, where salt.state and its kin direct the minions.",
		func(ctx context.Context, e *env, a orchestrateArgs) (*value.Map, error) {
			results, retcode, err := e.orchestrate(ctx, "state.sls", a.forStateFunction())
			return value.NewMap("data", results, "outputter", "highstate", "retcode", min(retcode, 1)), err
		})
	show := function.New("state.orchestrate_show_sls", "Show the high data of an orchestration.",
		func(ctx context.Context, e *env, a orchestrateArgs) (*value.Map, error) {
			return e.orchestrateAsIs(ctx, "state.show_sls", a.forStateFunction())
		})
	passingOn := func(name string) func(context.Context, *env, anyArgs) (*value.Map, error) {
		return func(ctx context.Context, e *env, a anyArgs) (*value.Map, error) {
			return e.orchestrateAsIs(ctx, name, function.Args{Positional: a.Args, Keywords: a.Keywords})
		}
	}
	return []*runner{
		run, run.Alias("state.orch"), run.Alias("state.sls"), show, show.Alias("state.orch_show_sls"),
		function.New("state.orchestrate_single", "Call one state function on the master.", passingOn("state.single")),
		function.New("state.orchestrate_high", "Apply high data on the master.", passingOn("state.high")),
	}
}

func (e *env) orchestrateAsIs(ctx context.Context, name string, args function.Args) (*value.Map, error) {
	results, retcode, err := e.orchestrate(ctx, name, args)
	e.setRetcode(min(retcode, 1))
	return results, err
}

// orchestrate runs one of the state.* execution functions on the master, and returns its result under the master's id.
func (e *env) orchestrate(ctx context.Context, name string, args function.Args) (results *value.Map, retcode int, err error) {
	master := orchestrate.Master{Client: e.client, Runner: e.Run, Wheel: wheel.New(e.config, e.options.Fire).Run, User: e.user}
	engine := statemodule.Runner{
		States: sync.OnceValue(func() *state.Registry {
			registry := modules.NewStates()
			registry.Add(master.States()...)
			return registry
		}),
		Fire: func(ctx context.Context, _ *execution.Env, tag string, data *value.Map) error {
			return e.options.Fire(ctx, tag, data)
		},
	}
	results, err = asMinion(ctx, e, false, func(minion *execution.Env) (*value.Map, error) {
		minion.Functions().Add(engine.Functions()...)
		result, err := minion.Call(ctx, name, args)
		retcode = minion.Retcode()
		return value.NewMap(e.config.ID, result), err
	})
	return results, retcode, err
}

func pauseRunners() []*runner {
	pause := onMaster("state.pause", "Have the orchestration of a jid wait before a state_id, or before its next state, for a duration or until resumed.")
	resume := onMaster("state.resume", "Let the orchestration of a jid go on, past a state_id or past all pauses.")
	return []*runner{
		pause, pause.Alias("state.set_pause"), resume, resume.Alias("state.rm_pause"),
		onMaster("state.soft_kill", "End the orchestration of a jid before a state_id, or before its next state."),
	}
}
