package runners

import (
	"context"
	"os"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/wheel"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

func minionRunners() []*runner {
	return []*runner{
		function.New("salt.cmd", "Run an execution function on the master's host; with_pillar=True gives it the master's pillar.", runHere),
		function.New("salt.execute", "Run an execution function on minions, and return their answers.", runOnMinions),
	}
}

// masterMinion is the master in the part of a minion, whose files and pillar are the master's own.
type masterMinion struct {
	execution.Minion
	files    *fileclient.Client
	compiler *pillar.Compiler
	pillar   *value.Map
}

func (m *masterMinion) Files() *fileclient.Client { return m.files }
func (m *masterMinion) Pillar() *value.Map        { return m.pillar }

func (m *masterMinion) CompilePillar(ctx context.Context, request execution.PillarRequest) (*value.Map, error) {
	return m.compiler.Compile(ctx, pillar.Request{
		MinionID: m.Config().ID, Grains: m.Grains(),
		Saltenv: request.Saltenv, Pillarenv: request.Pillarenv, Override: request.Override,
	}), nil
}

// asMinion gives work an environment in which execution functions run on the master's host.
func asMinion[R any](ctx context.Context, e *env, withPillar bool, work func(*execution.Env) (R, error)) (none R, err error) {
	cfg, err := e.config.AsMinion()
	if err != nil {
		return none, err
	}
	content, err := e.trees()
	if err != nil {
		return none, err
	}
	caller, err := minion.NewCaller(ctx, cfg, minion.Parts{})
	if err != nil {
		return none, err
	}
	defer caller.Close()
	m := &masterMinion{Minion: caller.Env().Minion, files: fileclient.New(content.Files, cfg.CacheDir), compiler: content.Compiler, pillar: value.NewMap()}
	m.Functions().Add(
		forwarding("saltutil.runner", "Run a runner.", e.Call),
		forwarding("saltutil.wheel", "Run a wheel function, and return its ret event.", e.wheelEvent),
	)
	if withPillar {
		m.pillar, _ = m.CompilePillar(ctx, execution.PillarRequest{}) // its problems are inside it
	}
	job := &execution.Job{JID: e.jid, PID: os.Getpid(), Data: value.NewMap("jid", e.jid, "user", e.user)}
	return work(execution.NewEnv(m, job))
}

type forwardArgs struct {
	Name     string     `arg:"name,required"`
	Args     []any      `arg:"arg"`
	Kwarg    *value.Map `arg:"kwarg"`
	Keywords *value.Map `arg:"**kwargs"`
}

// forwarding makes an execution function through which templates, such as an orchestration's, reach the master.
func forwarding(name, doc string, call func(context.Context, string, function.Args) (any, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, _ *execution.Env, a forwardArgs) (any, error) {
		return call(ctx, a.Name, function.Args{Positional: a.Args, Keywords: pyval.Merge(a.Keywords, a.Kwarg, "overwrite", false)})
	})
}

func (e *env) wheelEvent(ctx context.Context, name string, args function.Args) (any, error) {
	result := wheel.New(e.config, e.options.Fire).Run(ctx, masterjob.Call{Function: name, Args: args, User: e.user})
	return result.Event, result.Err
}

type cmdArgs struct {
	Function   string     `arg:"fun,required"`
	Args       []any      `arg:"*args"`
	WithPillar bool       `arg:"with_pillar,keyword"`
	Keywords   *value.Map `arg:"**kwargs"`
}

func runHere(ctx context.Context, e *env, a cmdArgs) (any, error) {
	return asMinion(ctx, e, a.WithPillar, func(minion *execution.Env) (any, error) {
		result, err := minion.Call(ctx, a.Function, function.Args{Positional: a.Args, Keywords: a.Keywords})
		e.setRetcode(minion.Retcode())
		if !minion.Functions().Has(a.Function) {
			e.setRetcode(1)
			return err.Error(), nil
		}
		return result, err
	})
}

type executeArgs struct {
	Target     any           `arg:"tgt,required"`
	Function   any           `arg:"fun,required"`
	Args       []any         `arg:"arg"`
	Timeout    time.Duration `arg:"timeout"`
	TargetType string        `arg:"tgt_type" default:"glob"`
	Returner   string        `arg:"ret"`
	JID        string        `arg:"jid"`
	Keywords   *value.Map    `arg:"kwarg"`
	Options    *value.Map    `arg:"**kwargs"`
}

func runOnMinions(ctx context.Context, e *env, a executeArgs) (*value.Map, error) {
	answers, err := e.ask(ctx, localclient.Job{
		Target: a.Target, TargetType: a.TargetType, Function: a.Function, Args: function.Args{Positional: a.Args, Keywords: a.Keywords}.Wire(),
		Timeout: a.Timeout, Returner: a.Returner, JID: a.JID, Options: a.Options,
	})
	return localclient.Values(answers), err
}
