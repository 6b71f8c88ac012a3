package state

import (
	"context"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// stateTable lets a Python state call other state functions, as __states__.
type stateTable struct {
	engine *Engine
	caller *Call
}

func (t stateTable) Has(name string) bool { return t.engine.has(name) }

func (t stateTable) Names() (names []string) {
	for _, fn := range t.engine.Functions.All() {
		names = append(names, fn.Name)
	}
	for _, fn := range t.engine.Env.Extensions("states").All() {
		names = append(names, fn.Name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !t.Has(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Call runs a state function alone, without requisites or guards.
func (t stateTable) Call(ctx context.Context, name string, args function.Args) (any, error) {
	fn, err := t.engine.lookup(name)
	if err != nil {
		return nil, err
	}
	chunk := *t.caller.Chunk
	chunk.Low = value.NewMap(keyID, chunk.ID, keySLS, chunk.SLS, keyEnv, chunk.Env)
	if args.Keywords != nil {
		pyval.Update(chunk.Low, args.Keywords, false)
	}
	if len(args.Positional) > 0 {
		chunk.Low.Set("name", args.Positional[0])
	}
	chunk.Name = textAt(chunk.Low, "name")
	call := *t.caller
	call.Chunk = &chunk
	return fn.Call(ctx, &call, args)
}

// keySubstates is where a state's answer lists the results of other states, each with its low data.
const keySubstates = "sub_state_run"

// Apply runs another state function for this state, without requisites or guards.
func (c *Call) Apply(ctx context.Context, name string, keywords *value.Map) (Result, error) {
	answer, err := stateTable{c.engine, c}.Call(ctx, name, function.Args{Keywords: keywords})
	if err != nil {
		return Result{}, err
	}
	fields, err := wellFormed(answer)
	if err != nil {
		return Result{}, err
	}
	result := Result{Outcome: OutcomeOf(fields.At("result") != false), Comment: textAt(fields, "comment"), Changes: fields.At("changes").(*value.Map)}
	if fields.At("result") == nil {
		result.Outcome = WouldChange
	}
	return result, nil
}

// Substate describes the result of Apply for Result.Substates.
func (c *Call) Substate(function, name string, result Result) *value.Map {
	module, fun, _ := strings.Cut(function, ".")
	fields := result.toMap(name)
	fields.Set("low", value.NewMap("name", name, "state", module, keyID, c.Chunk.ID, "fun", fun))
	return fields
}

// recordSubstates files the results that a state brought along.
func (r *run) recordSubstates(chunk *Chunk, result *value.Map) {
	if r.NestSubstates {
		return
	}
	substates, _ := result.At(keySubstates).([]any)
	result.Delete(keySubstates)
	for _, item := range substates {
		fields, _ := item.(*value.Map)
		low, _ := fields.At("low").(*value.Map)
		if low == nil {
			continue
		}
		changes, _ := fields.At("changes").(*value.Map)
		tag := strings.Join([]string{textAt(low, "state"), textAt(low, keyID), textAt(low, "name"), textAt(low, "fun")}, "_|-")
		r.results.Set(tag, value.NewMap("name", low.At("name"), "changes", changes, "result", fields.At("result"),
			"comment", textAt(fields, "comment"), "duration", fields.At("duration"), "start_time", fields.At("start_time"),
			"__state_ran__", true, keySLS, chunk.Low.At(keySLS), "__run_num__", r.number, keyID, low.At(keyID)))
		r.number++
	}
}

// warnOfExtensions puts into a run's first result each extension that failed to load. Otherwise only the minion's log
// would tell why a grain is missing, or why a built-in function ran in place of the site's own.
func (r *run) warnOfExtensions() {
	for _, first := range r.results.All() {
		registries := []*execution.Registry{r.Env.Functions(), r.Env.Extensions("states"), r.Env.Extensions("grains")}
		for i, kind := range []string{"modules", "states", "grains"} {
			for _, failure := range registries[i].Broken() {
				appendTo(first.(*value.Map), "warnings", "The extension _"+kind+"/"+failure)
			}
		}
		return
	}
}
