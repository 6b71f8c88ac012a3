// Package alternatives manages the links of update-alternatives.
package alternatives

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("alternatives.display", "Describe an alternative.", func(ctx context.Context, env *execution.Env, a nameArg) (string, error) {
			out, err := run(ctx, "--display", a.Name)
			if systool.Exited(err) {
				return err.Error(), nil
			}
			return out, err
		}),
		execution.Plain("alternatives.show_current", "Return where an alternative leads, or False.", func(a nameArg) (any, error) {
			return cmp.Or[any](pyval.TextOrNone(a.current()), false), nil
		}),
		function.New("alternatives.check_exists", "Return whether a path is registered for an alternative.", registered),
		execution.Plain("alternatives.check_installed", "Return whether an alternative leads to a path.", func(a pathArgs) (bool, error) {
			return a.current() == a.Path, nil
		}),
		function.New("alternatives.install", "Register a path for an alternative.", func(ctx context.Context, env *execution.Env, a installArgs) (string, error) {
			return run(ctx, "--install", a.Link, a.Name, a.Path, pyval.Str(a.Priority))
		}),
		function.New("alternatives.remove", "Withdraw a path.", func(ctx context.Context, env *execution.Env, a pathArgs) (string, error) {
			return run(ctx, "--remove", a.Name, a.Path)
		}),
		function.New("alternatives.set", "Choose a path.", func(ctx context.Context, env *execution.Env, a pathArgs) (string, error) {
			return run(ctx, "--set", a.Name, a.Path)
		}),
		function.New("alternatives.auto", "Let priorities choose the path.", func(ctx context.Context, env *execution.Env, a nameArg) (string, error) {
			return run(ctx, "--auto", a.Name)
		}),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("alternatives.install", "Keep a path registered for an alternative.", install),
		state.New("alternatives.remove", "Withdraw a path from an alternative.", remove),
		state.New("alternatives.set", "Keep an alternative leading to a path.", set),
		state.New("alternatives.auto", "Keep an alternative following its priorities.", auto),
	}
}

type nameArg struct {
	Name string `arg:"name,required"`
}

func (a nameArg) current() string {
	path, _ := os.Readlink("/etc/alternatives/" + a.Name)
	return path
}

type pathArgs struct {
	nameArg
	Path string `arg:"path,required"`
}

type installArgs struct {
	nameArg
	Link     string `arg:"link,required"`
	Path     string `arg:"path,required"`
	Priority any    `arg:"priority,required"`
}

func run(ctx context.Context, action string, operands ...string) (string, error) {
	out, err := systool.Run(ctx, append([]string{cmp.Or(subprocess.Which("alternatives"), "update-alternatives"), action}, operands...)...)
	return strings.TrimSpace(out), err
}

func registered(ctx context.Context, env *execution.Env, a pathArgs) (bool, error) {
	out, err := run(ctx, "--display", a.Name)
	if systool.Exited(err) {
		return false, nil
	}
	return strings.Contains(out, "\n"+a.Path+" - "), err
}

func install(ctx context.Context, call *state.Call, a installArgs) (state.Result, error) {
	has, err := statecall.Ask[bool](ctx, call, "alternatives.check_exists", function.Positional(a.Name, a.Path))
	priority := pyval.Str(a.Priority)
	switch {
	case has || err != nil:
		return state.Done("Alternative %s for %s is already registered", a.Path, a.Name), err
	case call.Test:
		return state.Pending("Alternative will be set for %s to %s with priority %s", a.Name, a.Path, priority), nil
	}
	if err := statecall.Do(ctx, call, "alternatives.install", function.KeywordsOf(a)); err != nil {
		return state.Failed("Alternative for %s not installed: %v", a.Name, err), nil
	}
	result := state.Done("Alternative for %s set to path %s with priority %s", a.Name, a.Path, priority)
	if a.current() != a.Path {
		result = state.Done("Alternative %s for %s registered with priority %s and not set to default", a.Path, a.Name, priority)
	}
	return result.WithAll(function.KeywordsOf(a).Keywords), nil
}

func remove(ctx context.Context, call *state.Call, a pathArgs) (state.Result, error) {
	has, err := statecall.Ask[bool](ctx, call, "alternatives.check_exists", function.Positional(a.Name, a.Path))
	switch {
	case !has && a.current() != "":
		return state.Done("Alternative for %s is set to it's default path %s", a.Name, a.current()), err
	case !has:
		return state.Failed("Alternative for %s doesn't exist", a.Name), err
	case call.Test:
		return state.Pending("Alternative for %s will be removed", a.Name), nil
	}
	if err := statecall.Do(ctx, call, "alternatives.remove", function.Positional(a.Name, a.Path)); err != nil || a.current() == "" {
		return state.Done("Alternative for %s removed", a.Name), err
	}
	return state.Done("Alternative for %s removed. Falling back to path %s", a.Name, a.current()).With("path", a.current()), nil
}

func set(ctx context.Context, call *state.Call, a pathArgs) (state.Result, error) {
	if a.current() == a.Path {
		return state.Done("Alternative for %s already set to %s", a.Name, a.Path), nil
	}
	switch has, err := statecall.Ask[bool](ctx, call, "alternatives.check_exists", function.Positional(a.Name, a.Path)); {
	case !has:
		return state.Failed("Alternative %s for %s doesn't exist", a.Path, a.Name), err
	case call.Test:
		return state.Pending("Alternative for %s will be set to path %s", a.Name, a.Path), nil
	}
	return statecall.Change(ctx, call, "alternatives.set", function.Positional(a.Name, a.Path), state.Done("Alternative for %s set to path %s", a.Name, a.Path).With("path", a.Path))
}

func auto(ctx context.Context, call *state.Call, a nameArg) (state.Result, error) {
	description, err := statecall.Ask[string](ctx, call, "alternatives.display", function.Positional(a.Name))
	switch first, _, _ := strings.Cut(description, "\n"); {
	case err != nil || strings.HasSuffix(first, " auto mode") || strings.HasSuffix(first, " is auto."):
		return state.Done("%s already in auto mode", a.Name), err
	case call.Test:
		return state.Pending("%s will be put in auto mode", a.Name), nil
	}
	out, err := call.Call(ctx, "alternatives.auto", function.Positional(a.Name))
	if err != nil {
		return state.Result{}, err
	}
	return state.Result{}.With("result", out), nil
}
