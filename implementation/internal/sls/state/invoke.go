package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// isEngineKeyword reports whether an argument is the engine's. A function sees it only by declaring it.
func isEngineKeyword(key string) bool {
	switch key {
	case "state", "fun", "order", "failhard", "parallel", "retry", "fire_event", "saltenv", "umask", "aggregate",
		"unless", "onlyif", "creates", "check_cmd", "cmd_opts_exclude", "runas", "runas_password", "onfail_stop", "listen_in",
		"reload_modules", "reload_grains", "reload_pillar", "force_reload_modules":
		return true
	}
	return isRequisite(key) || isReversed(key) || strings.HasPrefix(key, "__")
}

// lookup finds a state function, preferring one written in Python.
func (e *Engine) lookup(name string) (*Func, error) {
	if e.Env.Config().ForbidsState(name) {
		return nil, &function.NotAvailableError{Name: name, Reason: function.Disabled}
	}
	extension, missing := e.Env.Extensions("states").Lookup(name)
	if missing != nil {
		if builtin, err := e.Functions.Lookup(name); err == nil {
			return builtin, e.requireModules(name, modulesBehind(builtin.Module())...)
		}
		return nil, missing
	}
	return function.Dynamic(name, extension.Doc, *extension.Signature(),
		func(ctx context.Context, call *Call, args function.Args) (any, error) {
			env, err := call.WithOptions(value.NewMap("test", call.Test, keyEnv, call.FileEnv, "__low__", call.Chunk.Low))
			if err != nil {
				return nil, err
			}
			return extension.Call(ctx, env.WithStateFunctions(stateTable{e, call}), args)
		}), nil
}

func (e *Engine) has(name string) bool {
	_, err := e.lookup(name)
	return err == nil
}

// Check reports, as an [Errors], why a chunk cannot be called at all.
func (e *Engine) Check(chunk *Chunk) error {
	_, errs := e.check(chunk)
	return errs.orNil()
}

func (e *Engine) check(chunk *Chunk) (*Func, Errors) {
	if name := chunk.Low.At("name"); pyval.Truthy(name) && pyval.TypeName(name) != "str" {
		inFile := ""
		if chunk.SLS != "" {
			inFile = "in SLS '" + chunk.SLS + "' "
		}
		return nil, Errors{fmt.Sprintf("ID '%s' %sis not formed as a string, but is a %s", chunk.Name, inFile, pyval.TypeName(name))}
	}
	if _, err := umaskOf(chunk); err != nil {
		return nil, Errors{err.Error()}
	}
	fn, err := e.lookup(chunk.FullName())
	if err != nil && chunk.SLS == "" {
		return nil, Errors{fmt.Sprintf("Specified state '%s' was not found", chunk.FullName())}
	} else if err != nil {
		return nil, Errors{fmt.Sprintf("State '%s' was not found in SLS '%s'", chunk.FullName(), chunk.SLS), "Reason: " + err.Error()}
	}
	if pyval.Truthy(chunk.Low.At("source")) || pyval.Truthy(chunk.Low.At("sources")) {
		if err := e.requireModules(fn.Name, sourceModules(chunk.Module)...); err != nil {
			return nil, Errors{err.Error()}
		}
	}
	var errs Errors
	for _, param := range fn.Signature().Params {
		if param.Required && !chunk.Low.Has(param.Name) {
			errs.addf("Missing parameter %s for state %s", param.Name, fn.Name)
		}
	}
	return fn, errs
}

// execute calls a state with its retries, and then mod_watch if a watched state changed and it did not.
func (e *Engine) execute(ctx context.Context, call *Call, v verdict) *value.Map {
	if _, errs := e.check(call.Chunk); len(errs) > 0 {
		return e.invoke(ctx, call) // what cannot be called has no times, and is not tried again
	}
	return timed(func() *value.Map {
		result := e.invokeWithRetry(ctx, call)
		if !v.triggered || hasChanges(result) || pyval.Truthy(result.At("skip_watch")) {
			return result
		}
		watch := *call
		watch.Chunk, watch.Triggers = call.Chunk.redirect("mod_watch", ""), v.triggers
		return e.invokeWithRetry(ctx, &watch)
	})
}

// invoke calls a state function once, between its guards and its check_cmd.
func (e *Engine) invoke(ctx context.Context, call *Call) *value.Map {
	chunk := call.Chunk
	fn, errs := e.check(chunk)
	if len(errs) > 0 {
		return Failed("%s\n", errs.Error()).toMap(chunk.Name)
	}
	result, err := e.invokeGuarded(ctx, call, fn)
	if _, crashed := errors.AsType[*function.CrashError](err); crashed {
		err = fmt.Errorf("An exception occurred in this state: %w", err)
	}
	if err != nil {
		return Failed("%v", err).toMap(chunk.Name)
	}
	if chunk.Low.Has("check_cmd") && !fn.Signature().Has("check_cmd") {
		passed := runCheckCommands(ctx, call)
		result.Set("result", passed)
		result.Set("comment", "check_cmd determined the state "+map[bool]string{true: "succeeded", false: "failed"}[passed])
	}
	return result
}

func (e *Engine) invokeGuarded(ctx context.Context, call *Call, fn *Func) (*value.Map, error) {
	chunk := call.Chunk
	keywords, err := argumentsOf(chunk, fn)
	if err = errors.Join(err, call.Refuse("provider")); err != nil {
		return nil, err
	}
	if result, held, err := heldBack(ctx, call); held || err != nil {
		return result.toMap(chunk.Name), err
	}
	if e.Mock {
		return Done("Not called, mocked").toMap(chunk.Name), nil
	}
	if err := fillSlots(ctx, call.Env, keywords); err != nil {
		return nil, err
	}
	if err := e.initialise(ctx, call); err != nil {
		return nil, err
	}
	var answer any
	mask, _ := umaskOf(chunk)
	withUmask(mask, func() { answer, err = fn.Call(ctx, call, function.Args{Keywords: keywords}) })
	if err != nil {
		return nil, err
	}
	return wellFormed(answer)
}

type initialisedKey struct{ module string }

// initialise calls a Python state module's mod_init before each of its states, until it answers True.
func (e *Engine) initialise(ctx context.Context, call *Call) error {
	key, name := initialisedKey{call.Chunk.Module}, call.Chunk.Module+".mod_init"
	if _, done := call.Shared.Load(key); done || !e.Env.Extensions("states").Has(name) {
		return nil
	}
	fn, err := e.lookup(name)
	if err != nil {
		return err
	}
	done, err := fn.Call(ctx, call, function.Positional(call.Chunk.Low.Clone()))
	if pyval.Truthy(done) {
		call.Shared.Store(key, true)
	}
	return err
}

// argumentsOf picks a function's arguments out of low data. They are copies, so the function may change them.
func argumentsOf(chunk *Chunk, fn *Func) (*value.Map, error) {
	keywords, signature := value.NewMap(), fn.Signature()
	var invalid []string
	for key, val := range chunk.Low.All() {
		switch name := pyval.Str(key); {
		case !signature.Has(name) && isEngineKeyword(name):
		case signature.Has(name) || signature.Keywords != "":
			keywords.Set(name, pyval.DeepCopy(val))
		default:
			invalid = append(invalid, "'"+name+"'")
		}
	}
	switch last := len(invalid) - 1; {
	case last == 0:
		return nil, fmt.Errorf("%s is an invalid keyword argument for '%s'", invalid[0], fn.Name)
	case last > 0:
		return nil, fmt.Errorf("%s and %s are invalid keyword arguments for '%s'",
			strings.Join(invalid[:last], ", "), invalid[last], fn.Name)
	}
	return keywords, nil
}

// wellFormed checks and tidies an answer, which an extension may have made.
func wellFormed(answer any) (*value.Map, error) {
	malformed := func(problem string) error { return &function.CrashError{Cause: problem} }
	result, ok := answer.(*value.Map)
	if !ok {
		return nil, malformed("Malformed state return. Data must be a dictionary type.")
	}
	if _, ok := result.At("changes").(*value.Map); !ok {
		return nil, malformed("'Changes' should be a dictionary.")
	}
	missing := slices.DeleteFunc([]string{"name", "result", "comment"}, func(key string) bool { return result.Has(key) })
	if len(missing) > 0 {
		return nil, malformed("The following keys were not present in the state return: " + strings.Join(missing, ", ") + ".")
	}
	if parts, ok := result.At("comment").([]any); ok {
		lines := make([]string, len(parts))
		for i, part := range parts {
			lines[i] = pyval.Str(part)
		}
		result.Set("comment", strings.Join(lines, "\n"))
	}
	if outcome := result.At("result"); outcome != nil {
		result.Set("result", pyval.Truthy(outcome))
	}
	return result, nil
}
