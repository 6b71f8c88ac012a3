package runners

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

type showPillarArgs struct {
	Minion    string     `arg:"minion" default:"*"`
	Saltenv   string     `arg:"saltenv,keyword" default:"base"`
	Pillarenv string     `arg:"pillarenv,keyword"`
	Grains    *value.Map `arg:"**kwargs"`
}

func pillarRunners() []*runner {
	return []*runner{
		function.New("pillar.show_pillar", "Compile a minion's pillar from its cached grains; further keywords replace grains.", showPillar),
		function.New("pillar.show_top", "Show the pillar's top files as they render for a minion, merged.", showTop),
		function.New("pillar.clear_pillar_cache", "Drop minions' entries from pillar_cache; False if that is off.", clearPillarCache),
	}
}

func (e *env) pillarRequest(a showPillarArgs) pillar.Request {
	data, known := minioncache.Open(e.config.CacheDir).Data(a.Minion)
	if !known {
		data.Grains = value.NewMap("fqdn", a.Minion)
	}
	for name, grain := range a.Grains.All() {
		data.Grains.Set(name, grain)
	}
	return pillar.Request{MinionID: a.Minion, Grains: data.Grains, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv}
}

func showPillar(ctx context.Context, e *env, a showPillarArgs) (*value.Map, error) {
	content, err := e.trees()
	if err != nil {
		return nil, err
	}
	return content.Compiler.Compile(ctx, e.pillarRequest(a)), nil
}

func showTop(ctx context.Context, e *env, a showPillarArgs) (any, error) {
	content, err := e.trees()
	if err != nil {
		return nil, err
	}
	top, problems := content.Compiler.Top(ctx, e.pillarRequest(a))
	if len(problems) > 0 {
		e.setRetcode(1)
		return problems, nil
	}
	return top, nil
}

type clearPillarArgs struct {
	Target string `arg:"minion" default:"*"`
	// Environments is accepted for Salt's saltenv and pillarenv; a minion's entries all go.
	Environments *value.Map `arg:"**kwargs"`
}

func clearPillarCache(_ context.Context, e *env, a clearPillarArgs) (any, error) {
	content, err := e.trees()
	if err != nil || !e.config.PillarCache {
		return false, err
	}
	return value.NewMap(), e.eachCached(targetArgs{Target: a.Target}, func(_ *minioncache.Cache, id string) error {
		return content.ForgetPillar(id)
	})
}
