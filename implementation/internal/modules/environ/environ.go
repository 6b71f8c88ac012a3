// Package environ reads and sets environment variables. What a job sets goes with it, unless update_minion is given.
package environ

import (
	"cmp"
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("environ.get", "Return an environment variable, or the default.", environGet),
		function.New("environ.item", "Return several environment variables.", environItem),
		function.New("environ.has_value", "Return whether an environment variable is set, optionally to a given value.", environHasValue),
		function.New("environ.items", "Return the whole environment.",
			func(ctx context.Context, env *execution.Env, _ function.NoArgs) (*value.Map, error) {
				return environmentOf(ctx), nil
			}),
		function.New("environ.setval", "Set an environment variable for the rest of the job.", setValue),
		function.New("environ.setenv", "Set several environment variables.", setAll),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{state.New("environ.setenv", "Set environment variables for the rest of the run.", setState)}
}

// Environment returns this process's environment variables.
func Environment() *value.Map { return environmentOf(context.Background()) }

func environmentOf(ctx context.Context) *value.Map {
	variables := value.NewMap()
	for _, pair := range subprocess.Environ(ctx) {
		name, setting, _ := strings.Cut(pair, "=")
		variables.Set(name, setting)
	}
	return variables
}

type defaultArg struct {
	Default any `arg:"default" default:""`
}

func (a defaultArg) variable(ctx context.Context, name string) any {
	if setting, ok := environmentOf(ctx).Get(name); ok {
		return setting
	}
	return a.Default
}

func environGet(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	defaultArg
}) (any, error) {
	return a.variable(ctx, a.Key), nil
}

func environItem(ctx context.Context, env *execution.Env, a struct {
	Names []string `arg:"keys,required"`
	defaultArg
}) (*value.Map, error) {
	variables := value.NewMap()
	for _, name := range a.Names {
		variables.Set(name, a.variable(ctx, name))
	}
	return variables, nil
}

func environHasValue(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Value *string `arg:"value"`
}) (bool, error) {
	setting, ok := environmentOf(ctx).Get(a.Key)
	return ok && (a.Value == nil || *a.Value == setting), nil
}

type settingArgs struct {
	FalseUnsets  bool `arg:"false_unsets"`
	ClearAll     bool `arg:"clear_all"`
	UpdateMinion bool `arg:"update_minion"`
	Permanent    any  `arg:"permanent"` // means something only on Windows
}

// outcome gives each variable's new value, or None for one to unset.
func (a settingArgs) outcome(ctx context.Context, wanted *value.Map) (*value.Map, error) {
	var cleared any = ""
	if a.FalseUnsets {
		cleared = nil
	}
	settings := value.NewMap()
	for name := range environmentOf(ctx).All() {
		if a.ClearAll && !wanted.Has(name) {
			settings.Set(name, cleared)
		}
	}
	for name, setting := range wanted.All() {
		if setting == false {
			setting = cleared
		} else if _, isText := setting.(string); !isText {
			return nil, function.BadArguments("The value of %s must be a string or False", pyval.Str(name))
		}
		settings.Set(name, setting)
	}
	return settings, nil
}

type setArgs struct {
	Variables *value.Map `arg:"environ,required"`
	settingArgs
}

func setAll(ctx context.Context, env *execution.Env, a setArgs) (*value.Map, error) {
	settings, err := a.outcome(ctx, a.Variables)
	for name, setting := range settings.All() {
		var text *string
		if setting != nil {
			text = new(setting.(string))
		}
		if err = cmp.Or(err, subprocess.Setenv(ctx, pyval.Str(name), text)); err == nil && a.UpdateMinion {
			err = subprocess.Setenv(context.Background(), pyval.Str(name), text)
		}
	}
	if err == nil && a.UpdateMinion {
		_, _, err = env.InDaemon(ctx, "environ.setenv", function.KeywordsOf(a))
	}
	return settings, err
}

func setValue(ctx context.Context, env *execution.Env, a struct {
	lookup.KeyArg
	Value       any  `arg:"val,required"`
	FalseUnsets bool `arg:"false_unsets"`
}) (any, error) {
	settings, err := setAll(ctx, env, setArgs{value.NewMap(a.Key, a.Value), settingArgs{FalseUnsets: a.FalseUnsets}})
	return settings.At(a.Key), err
}

func setState(ctx context.Context, call *state.Call, a struct {
	state.Named
	Value any `arg:"value,required"`
	settingArgs
}) (state.Result, error) {
	wanted, several := a.Value.(*value.Map)
	if _, isText := a.Value.(string); isText || a.Value == false {
		wanted = value.NewMap(a.Name, a.Value)
	} else if !several {
		return state.Failed("Environ value must be string, dict or False"), nil
	}
	settings, err := a.outcome(ctx, wanted)
	current, result := environmentOf(ctx), state.Done("Environ values will be changed")
	for name, setting := range settings.All() {
		if current.At(name) != setting {
			result = result.With(pyval.Str(name), setting)
		}
	}
	switch {
	case err != nil || call.Test && result.Changed():
		return result, err
	case call.Test:
		return state.Done("Environ values are already set with the correct values"), nil
	case !result.Changed():
		return state.Done("Environ values were already set with the correct values"), nil
	}
	changes, err := statecall.Ask[*value.Map](ctx, call, "environ.setenv", function.KeywordsOf(a.settingArgs).After(wanted))
	return state.Done("Environ values were set").WithAll(changes), err
}
