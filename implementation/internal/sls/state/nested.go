package state

import (
	"context"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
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
