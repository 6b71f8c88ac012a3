// Package event fires events on the minion's bus and the master's.
package event

import (
	"context"
	"errors"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/environ"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the event.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("event.fire", "Fire an event on the minion's own bus.", fire),
		function.New("event.fire_master", "Fire an event on the master's bus.", fireMaster),
		function.New("event.send", "Send an event to the master, optionally with grains, pillar or environment.", send),
	}
}

type fireArgs struct {
	Data any    `arg:"data,required"`
	Tag  string `arg:"tag,required"`
}

// delivered turns a failure into the False by which these functions report one.
func delivered(tag string, err error) (bool, error) {
	if err != nil {
		slog.Warn("An event was not delivered", "tag", tag, "error", err)
	}
	return err == nil, nil
}

func fire(ctx context.Context, env *execution.Env, a fireArgs) (bool, error) {
	data, ok := a.Data.(*value.Map)
	if !ok {
		return delivered(a.Tag, errors.New("its data must be a dictionary"))
	}
	return delivered(a.Tag, env.Fire(ctx, a.Tag, data))
}

type fireMasterArgs struct {
	fireArgs
	Preload *value.Map `arg:"preload"`
}

func fireMaster(ctx context.Context, env *execution.Env, a fireMasterArgs) (bool, error) {
	if a.Preload == nil {
		return delivered(a.Tag, env.FireMaster(ctx, a.Tag, a.Data))
	}
	_, err := env.Request(ctx, "_minion_event", pyval.Merge(value.NewMap("tag", a.Tag, "data", a.Data), a.Preload, "overwrite", false))
	return delivered(a.Tag, err)
}

func send(ctx context.Context, env *execution.Env, a struct {
	Tag         string     `arg:"tag,required"`
	Data        any        `arg:"data"`
	Preload     *value.Map `arg:"preload"`
	WithEnv     any        `arg:"with_env" default:"false"`
	WithGrains  any        `arg:"with_grains" default:"false"`
	WithPillar  any        `arg:"with_pillar" default:"false"`
	WithEnvOpts bool       `arg:"with_env_opts"`
	Extra       *value.Map `arg:"**kwargs"`
}) (bool, error) {
	data := value.NewMap()
	attach := func(name string, selection any, all *value.Map) {
		if !pyval.Truthy(selection) {
			return
		}
		all = all.Clone()
		if wanted, isList := selection.([]any); isList {
			for _, key := range all.Keys() {
				if !pyval.Contains(wanted, key) {
					all.Delete(key)
				}
			}
		}
		data.Set(name, all)
	}
	attach("environ", a.WithEnv, environ.Environment())
	attach("grains", a.WithGrains, env.Grains())
	attach("pillar", a.WithPillar, env.Pillar())
	if a.WithEnvOpts {
		data.Set("saltenv", pyval.TextOrNone(env.Settings().Saltenv))
		data.Set("pillarenv", pyval.TextOrNone(env.Settings().Pillarenv))
	}
	given, _ := a.Data.(*value.Map)
	data = pyval.Merge(pyval.Merge(data, a.Extra, "overwrite", false), given, "overwrite", false)

	if env.Masterless() {
		return fire(ctx, env, fireArgs{data, a.Tag})
	}
	return fireMaster(ctx, env, fireMasterArgs{fireArgs{data, a.Tag}, a.Preload})
}
