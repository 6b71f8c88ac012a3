package state

import (
	"context"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

type catalogueArgs struct {
	Patterns []string `arg:"*args"`
}

// entry describes a state function.
type entry struct{ module, doc string }

func collect[E any](into map[string]entry, registry *function.Registry[E], patterns []string) {
	for _, fn := range registry.All() {
		chosen := func(pattern string) bool {
			return pyval.Fnmatch(fn.Name, pattern) || pyval.Fnmatch(fn.Module(), pattern) || pattern == fn.Module()+"."
		}
		if len(patterns) == 0 || slices.ContainsFunc(patterns, chosen) {
			into[fn.Name] = entry{fn.Module(), fn.Doc}
		}
	}
}

// catalogue returns the matching state functions, Python's included, and their sorted names.
func (r Runner) catalogue(env *execution.Env, patterns []string) (map[string]entry, []string) {
	entries := map[string]entry{}
	collect(entries, r.States(), patterns)
	collect(entries, env.Extensions("states"), patterns)
	return entries, append([]string{}, slices.Sorted(maps.Keys(entries))...)
}

func (r Runner) listFunctions(_ context.Context, env *execution.Env, a catalogueArgs) ([]string, error) {
	_, names := r.catalogue(env, a.Patterns)
	return names, nil
}

func (r Runner) listModules(_ context.Context, env *execution.Env, a catalogueArgs) ([]string, error) {
	entries, names := r.catalogue(env, a.Patterns)
	for i, name := range names {
		names[i] = entries[name].module
	}
	return slices.Compact(names), nil
}

func (r Runner) describe(_ context.Context, env *execution.Env, a catalogueArgs) (*value.Map, error) {
	entries, names := r.catalogue(env, a.Patterns)
	docs := value.NewMap()
	for _, name := range names {
		docs.Set(name, entries[name].doc)
	}
	return docs, nil
}
