// Package sys is Salt's sys module: asking a minion what it can do.
package sys

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Entry describes one function.
type Entry struct {
	Name, Doc string
	Signature func() *function.Signature
}

// Describe lists the functions of a registry.
func Describe[E any](registry *function.Registry[E]) []Entry {
	var entries []Entry
	for _, f := range registry.All() {
		entries = append(entries, Entry{f.Name, f.Doc, f.Signature})
	}
	return entries
}

// A catalog lists the functions of one kind.
type catalog func(*execution.Env) []Entry

// Functions returns the module's functions. states lists the built-in state functions.
func Functions(states func() *state.Registry) []*execution.Func {
	var (
		modules   catalog = func(env *execution.Env) []Entry { return Describe(env.Functions()) }
		returners catalog = func(env *execution.Env) []Entry { return Describe(env.Extensions("returners")) }
		allStates catalog = func(env *execution.Env) []Entry {
			all := append(Describe(states()), Describe(env.Extensions("states"))...)
			return slices.DeleteFunc(all, func(entry Entry) bool { return env.Config().ForbidsState(entry.Name) })
		}
	)
	return []*execution.Func{
		function.New("sys.doc", "Return the documentation of execution functions.", modules.docs),
		function.New("sys.argspec", "Return the parameters of execution functions.", modules.argspecs),
		function.New("sys.list_functions", "List execution functions.", modules.functions),
		function.New("sys.list_modules", "List execution modules.", modules.modules),
		function.New("sys.state_doc", "Return the documentation of state functions.", allStates.docs),
		function.New("sys.state_argspec", "Return the parameters of state functions.", allStates.argspecs),
		function.New("sys.list_state_functions", "List state functions.", allStates.functions),
		function.New("sys.list_state_modules", "List state modules.", allStates.modules),
		function.New("sys.returner_doc", "Return the documentation of returners.", returners.docs),
		function.New("sys.list_returner_functions", "List the functions of returners.", returners.functions),
		function.New("sys.list_returners", "List returners.", returners.modules),
		function.New("sys.reload_modules", "Reload the Python extensions.",
			func(ctx context.Context, env *execution.Env, _ function.NoArgs) (any, error) {
				return nil, env.Refresh(ctx, execution.RefreshModules)
			}),
	}
}

// selection names modules or functions, plainly or by glob. An empty one selects everything.
type selection struct {
	Patterns []string `arg:"*args"`
}

func (c catalog) selected(env *execution.Env, patterns ...string) []Entry {
	entries := slices.DeleteFunc(c(env), func(entry Entry) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return pattern == "" || pyval.Fnmatch(entry.Name, pattern) || strings.HasPrefix(entry.Name, strings.TrimSuffix(pattern, ".")+".")
		})
	})
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// Usage returns the entry's documentation, followed by its signature.
func (e Entry) Usage() string {
	return strings.TrimSpace(fmt.Sprintf("%s\n\n    %s(%s)", strings.TrimSpace(e.Doc), e.Name, e.Signature()))
}

func (c catalog) docs(_ context.Context, env *execution.Env, a selection) (*value.Map, error) {
	docs := value.NewMap()
	for _, entry := range c.selected(env, a.Patterns...) {
		docs.Set(entry.Name, entry.Usage())
	}
	return docs, nil
}

func (c catalog) argspecs(_ context.Context, env *execution.Env, a struct {
	Pattern string `arg:"module" default:""`
}) (*value.Map, error) {
	specs := value.NewMap()
	for _, entry := range c.selected(env, a.Pattern) {
		specs.Set(entry.Name, entry.Signature().Argspec())
	}
	return specs, nil
}

func (c catalog) names(env *execution.Env, a selection, part func(string) string) []string {
	names := []string{}
	for _, entry := range c.selected(env, a.Patterns...) {
		names = append(names, part(entry.Name))
	}
	return slices.Compact(names)
}

func (c catalog) functions(_ context.Context, env *execution.Env, a selection) ([]string, error) {
	return c.names(env, a, func(name string) string { return name }), nil
}

func (c catalog) modules(_ context.Context, env *execution.Env, a selection) ([]string, error) {
	return c.names(env, a, func(name string) string { return strings.Split(name, ".")[0] }), nil
}
