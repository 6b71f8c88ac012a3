package state

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

const disabledGrain = "state_runs_disabled"

func disabled(env *execution.Env) []string {
	var names []string
	if list, ok := env.Grains().At(disabledGrain).([]any); ok {
		_ = function.Convert(list, &names) // entries that are not names disable nothing
	}
	return names
}

func refuseDisabled(env *execution.Env, requested []string) error {
	var refusals state.Errors
	for _, name := range requested {
		for _, entry := range disabled(env) {
			if prefix, wild := strings.CutSuffix(entry, ".*"); wild && strings.HasPrefix(name, prefix+".") {
				refusals = append(refusals, fmt.Sprintf(
					`The state file "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, name, entry))
			} else if entry == name {
				refusals = append(refusals, fmt.Sprintf(
					`The state file "%s" is currently disabled, to re-enable, run state.enable %[1]s.`, name))
			}
		}
	}
	if len(refusals) > 0 {
		return refusals
	}
	return nil
}

type switchArgs struct {
	States function.CommaList `arg:"states,required"`
}

type switchResult struct {
	Done    bool   `salt:"res"`
	Message string `salt:"msg"`
}

func disable(ctx context.Context, env *execution.Env, a switchArgs) (switchResult, error) {
	return switchStates(ctx, env, a.States, "disabled")
}

func enable(ctx context.Context, env *execution.Env, a switchArgs) (switchResult, error) {
	return switchStates(ctx, env, a.States, "enabled")
}

func switchStates(ctx context.Context, env *execution.Env, names []string, to string) (switchResult, error) {
	list := append([]string{}, disabled(env)...)
	var messages []string
	for _, name := range names {
		already := ""
		switch at := slices.Index(list, name); {
		case to == "disabled" && at < 0:
			list = append(list, name)
		case to == "enabled" && at >= 0:
			list = slices.Delete(list, at, at+1)
		default:
			already = "already "
		}
		messages = append(messages, fmt.Sprintf("Info: %s state %s%s.", name, already, to))
	}
	var err error
	if !slices.Equal(list, disabled(env)) {
		_, err = env.Call(ctx, "grains.setval", function.Positional(disabledGrain, list))
	}
	return switchResult{Done: true, Message: strings.Join(messages, "\n")}, err
}

func listDisabled(ctx context.Context, env *execution.Env, _ function.NoArgs) (any, error) {
	return env.Call(ctx, "grains.get", function.Positional(disabledGrain))
}
