package grains

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the grains.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("grains.exists", "Fail unless a grain exists.", grainExists),
		state.New("grains.present", "Keep a grain at a value.", grainPresent),
		state.New("grains.absent", "Set a grain to None, or with destructive delete it.", grainAbsent),
		state.New("grains.list_present", "Keep values in a grain that is a list.", grainListPresent),
		state.New("grains.list_absent", "Remove values from a grain that is a list.", grainListAbsent),
		state.New("grains.append", "Add a value to an existing grain that is a list.", grainAppend),
	}
}

type grainArgs struct {
	state.Named
	Delimiter string `arg:"delimiter" default:":"`
}

// look returns the grain's path with colons, and a copy of its value.
func (a grainArgs) look(ctx context.Context, call *state.Call) (path string, current any, exists bool, err error) {
	path = strings.ReplaceAll(a.Name, a.Delimiter, ":")
	current, exists, err = statecall.Find(ctx, call, "grains.get", path, ":")
	return path, current, exists, err
}

type grainValueArgs struct {
	grainArgs
	Value any `arg:"value,required"`
}

func (a grainValueArgs) values() []any {
	if list, ok := a.Value.([]any); ok {
		return list
	}
	return []any{a.Value}
}

func grainExists(ctx context.Context, call *state.Call, a grainArgs) (state.Result, error) {
	_, _, exists, err := a.look(ctx, call)
	if !exists {
		return state.Failed("Grain does not exist"), err
	}
	return state.Done("Grain exists"), nil
}

func grainPresent(ctx context.Context, call *state.Call, a struct {
	grainValueArgs
	Force bool `arg:"force"`
}) (state.Result, error) {
	path, current, exists, err := a.look(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	switch {
	case exists && pyval.Equal(current, a.Value):
		return state.Done("Grain is already set"), nil
	case call.Test && exists:
		return state.Pending("Grain %s is set to be changed", path).With("changed", value.NewMap(path, a.Value)), nil
	case call.Test:
		return state.Pending("Grain %s is set to be added", path).With("new", path), nil
	}
	result, err := statecall.Relay(ctx, call, "grains.set", function.Positional(path, a.Value).With("force", a.Force))
	if result.Outcome == state.Success && result.Changed() {
		result.Comment = fmt.Sprintf("Set grain %s to %s", path, pyval.Str(a.Value))
	}
	return result, err
}

func grainAbsent(ctx context.Context, call *state.Call, a struct {
	grainArgs
	Destructive bool `arg:"destructive"`
	Force       bool `arg:"force"`
}) (state.Result, error) {
	path, current, exists, err := a.look(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	done := state.Done("Value for grain %s was set to None", path).With("grain", path).With("value", nil)
	forecast := state.Pending("Value for grain %s is set to be deleted (None)", path)
	if a.Destructive {
		done, forecast = state.Done("Grain %s was deleted", path).With("deleted", path), state.Pending("Grain %s is set to be deleted", path)
	}
	switch {
	case !exists:
		return state.Done("Grain %s does not exist", path), nil
	case current == nil && !a.Destructive:
		return state.Done("Grain is already set"), nil
	case call.Test:
		return forecast.WithAll(done.Changes), nil
	}
	result, err := statecall.Relay(ctx, call, "grains.set", function.Positional(path, nil).With("destructive", a.Destructive).With("force", a.Force))
	if result.Outcome == state.Failure {
		return result, err
	}
	return done, nil
}

func grainListPresent(ctx context.Context, call *state.Call, a grainValueArgs) (state.Result, error) {
	path, current, exists, err := a.look(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	list, isList := current.([]any)
	missing := slices.DeleteFunc(slices.Clone(a.values()), func(v any) bool { return pyval.Contains(list, v) })
	switch shown := pyval.Str(a.Value); {
	case pyval.Truthy(current) && !isList:
		return state.Failed("Grain %s is not a valid list", path), nil
	case len(missing) == 0:
		return state.Done("Value %s is already in grain %s", shown, path), nil
	case call.Test && len(list) > 0:
		return state.Pending("Value %s is set to be appended to grain %s", shown, path).With("new", current), nil
	case call.Test && !exists:
		current = ""
		fallthrough
	case call.Test:
		return state.Pending("Grain %s is set to be added", path).With("new", current), nil
	}
	stored, err := statecall.Relay(ctx, call, "grains.set", function.Positional(path, append(list, missing...)).With("force", true))
	if stored.Outcome == state.Failure {
		return stored, err
	}
	return state.Done("Append value %s to grain %s", pyval.Str(a.Value), path).With("new", stored.Changes), nil
}

func grainListAbsent(ctx context.Context, call *state.Call, a grainValueArgs) (state.Result, error) {
	path, current, _, err := a.look(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	list, isList := current.([]any)
	if !pyval.Truthy(current) {
		return state.Done("Grain %s does not exist", path), nil
	} else if !isList {
		return state.Failed("Grain %s is not a valid list", path), nil
	}
	var comments []string
	var deleted []any
	for _, v := range a.values() {
		format := "Value %s is absent from grain %s"
		if pyval.Contains(list, v) {
			deleted, format = append(deleted, v), "Value %s was deleted from grain %s"
			if call.Test {
				format = "Value %s in grain %s is set to be deleted"
			}
		}
		comments = append(comments, fmt.Sprintf(format, pyval.Str(v), path))
	}
	result := state.Done("%s", strings.Join(comments, "\n"))
	if len(deleted) == 0 {
		return result, nil
	}
	remaining := slices.DeleteFunc(list, func(v any) bool { return pyval.Contains(deleted, v) })
	return storeGrain(ctx, call, path, remaining, result.With("deleted", deleted))
}

func grainAppend(ctx context.Context, call *state.Call, a struct {
	grainValueArgs
	Convert bool `arg:"convert"`
}) (state.Result, error) {
	path, current, exists, err := a.look(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	list, isList := current.([]any)
	shown := pyval.Str(a.Value)
	result := state.Done("Value %s was added to grain %s", shown, path)
	switch {
	case !exists:
		return state.Failed("Grain %s does not exist", path), nil
	case !isList && !a.Convert:
		return state.Failed("Grain %s is not a valid list", path), nil
	case pyval.Contains(list, a.Value):
		return state.Done("Value %s is already in the list for grain %s", shown, path), nil
	case call.Test && isList:
		result.Comment = fmt.Sprintf("Value %s in grain %s is set to be added", shown, path)
	case call.Test:
		result.Comment = fmt.Sprintf("Grain %s is set to be converted to list and value %s will be added", path, shown)
	case !isList && current != nil:
		list = []any{current}
	}
	return storeGrain(ctx, call, path, append(list, a.values()...), result.With("added", a.Value))
}

// storeGrain sets a grain, unless this is a test run, and answers with result if that went well.
func storeGrain(ctx context.Context, call *state.Call, path string, list []any, result state.Result) (state.Result, error) {
	if call.Test {
		result.Outcome = state.WouldChange
		return result, nil
	}
	if stored, err := statecall.Relay(ctx, call, "grains.set", function.Positional(path, list).With("force", true)); stored.Outcome == state.Failure {
		return stored, err
	}
	return result, nil
}
