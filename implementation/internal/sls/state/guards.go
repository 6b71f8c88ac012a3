package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// guard evaluates onlyif, unless or creates, and says whether it holds the state back.
type guard func(ctx context.Context, call *Call, declared any) (comment string, held bool, err error)

// heldBack returns the result of a state that may not run: it is disabled, a guard says
// that there is nothing to do, or the minion meets none of its global conditions.
func heldBack(ctx context.Context, call *Call) (result Result, held bool, err error) {
	name := call.Chunk.FullName()
	for _, pattern := range listAt(call.Grains(), "state_runs_disabled") {
		if pattern := pyval.Str(pattern); pyval.Fnmatch(name, pattern) {
			return Failed(`The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`,
				name, pattern), true, nil
		}
	}
	var comments []string
	for _, g := range []struct {
		key   string
		check guard
	}{{"onlyif", checkOnlyIf}, {"unless", checkUnless}, {"creates", checkCreates}} {
		if declared, ok := call.Chunk.Low.Get(g.key); ok {
			comment, holds, err := g.check(ctx, call, declared)
			if err != nil {
				return Result{}, false, fmt.Errorf("%s could not be checked: %w", g.key, err)
			}
			comments, held = append(comments, comment), held || holds
		}
	}
	if held {
		return Result{Comment: strings.Join(comments, "\n"), SkipWatch: true}, true, nil
	}
	met, err := meetsGlobalConditions(ctx, call)
	return Pending("Failed to meet global state conditions. State not called."), !met, err
}

func checkOnlyIf(ctx context.Context, call *Call, declared any) (string, bool, error) {
	for _, condition := range asList(declared) {
		if !isCondition(condition) {
			return "onlyif execution failed, bad type passed", false, nil
		}
		// A command that cannot start holds the state back, under either guard.
		if met, err := evaluate(ctx, call, condition, false); !met {
			return "onlyif condition is false", true, err
		}
	}
	return "onlyif condition is true", false, nil
}

func checkUnless(ctx context.Context, call *Call, declared any) (string, bool, error) {
	conditions := asList(declared)
	for _, condition := range conditions {
		if !isCondition(condition) {
			return "unless condition is false, bad type passed", false, nil
		}
		if met, err := evaluate(ctx, call, condition, true); !met {
			return "unless condition is false", false, err
		}
	}
	return "unless condition is true", len(conditions) > 0, nil
}

func checkCreates(_ context.Context, _ *Call, declared any) (string, bool, error) {
	absent := func(path any) bool {
		_, err := os.Stat(pyval.Str(path))
		return err != nil
	}
	if slices.ContainsFunc(asList(declared), absent) {
		return "Creates files not found", false, nil
	}
	if path, ok := declared.(string); ok {
		return path + " exists", true, nil
	}
	return "All files in creates exist", true, nil
}

func isCondition(condition any) bool {
	switch condition.(type) {
	case string, *value.Map:
		return true
	}
	return false
}

// evaluate runs a shell command, or an execution function given as {fun, args, get_return, keywords...}.
func evaluate(ctx context.Context, call *Call, condition any, ifUnstartable bool) (bool, error) {
	spec, ok := value.Clone(condition).(*value.Map)
	if !ok {
		passed, err := commandPasses(ctx, call, condition, commandOptions(call.Chunk))
		// Where commands are turned off, a state must not pass for one that had nothing to do.
		_, disabled := errors.AsType[*function.NotAvailableError](err)
		if err != nil && !disabled && ctx.Err() == nil {
			return ifUnstartable, nil
		}
		return passed, err
	}
	if !spec.Has("fun") {
		return false, fmt.Errorf("no `fun` argument in %s", pyval.Str(spec))
	}
	if err := fillSlots(ctx, call.Env, spec); err != nil {
		return false, err
	}
	name, path, args := textAt(spec, "fun"), textAt(spec, "get_return"), listAt(spec, "args")
	for _, key := range []string{"fun", "get_return", "args"} {
		spec.Delete(key)
	}
	env := call.WithOwnRetcode()
	answer, err := env.Call(ctx, name, function.Args{Positional: args, Keywords: spec})
	if path != "" {
		answer, _ = pyval.Traverse(answer, path, ":")
	}
	return err == nil && env.Retcode() == 0 && pyval.Truthy(answer), err
}

// commandOptions are the arguments of a state that also apply to its guards' commands.
func commandOptions(chunk *Chunk) *value.Map {
	options, excluded := value.NewMap(), asList(chunk.Low.At("cmd_opts_exclude"))
	if chunk.Module == "user" {
		excluded = append(slices.Clone(excluded), "shell") // the account's, often nologin
	}
	for _, key := range []string{"cwd", "root", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"} {
		if val := chunk.Low.At(key); val != nil && !pyval.Contains(excluded, key) {
			options.Set(key, val)
		}
	}
	return options
}

func commandPasses(ctx context.Context, call *Call, command any, options *value.Map) (bool, error) {
	options.Set("ignore_retcode", true)
	options.Set("python_shell", true)
	code, err := call.WithOwnRetcode().Call(ctx, "cmd.retcode", function.Args{Positional: []any{command}, Keywords: options})
	return err == nil && code == int64(0), err
}

func runCheckCommands(ctx context.Context, call *Call) bool {
	return !slices.ContainsFunc(asList(call.Chunk.Low.At("check_cmd")), func(command any) bool {
		passed, _ := commandPasses(ctx, call, command, value.NewMap())
		return !passed
	})
}

func meetsGlobalConditions(ctx context.Context, call *Call) (bool, error) {
	conditions := call.Settings().GlobalStateConditions
	met := true
	for _, key := range []string{"*", call.Chunk.Module, call.Chunk.FullName()} {
		if !conditions.Has(key) {
			continue
		}
		for _, target := range asList(conditions.At(key)) {
			matched, err := call.Call(ctx, "match.compound", function.Positional(target))
			if met = matched == true; met || err != nil {
				return met, err
			}
		}
	}
	return met, nil
}
