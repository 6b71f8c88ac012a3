package pyhost

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/value"
)

// Scope is what an extension's dunders stand for during one call. Every field is optional.
type Scope struct {
	// Opts, Grains and Pillar are asked for only if the extension looks at them.
	Opts, Grains, Pillar func() *value.Map
	// Salt is __salt__: execution functions on a minion, runners for a runner.
	Salt Functions
	// States is __states__.
	States Functions
	// Runners is __runners__, and also serves salt.runner, which otherwise asks the master.
	Runners Functions
	// Globals are further module globals, such as __jid__. For states, so is any
	// option named like one, such as __env__ or __low__.
	Globals *value.Map
	// Job gives the calls of one job a __context__ of their own. Calls without it share a lasting one.
	Job string
	// SetRetcode hears of __context__["retcode"].
	SetRetcode func(int)
}

// Functions is a set of Go functions that Python may call.
type Functions interface {
	Has(name string) bool
	Names() []string
	Call(ctx context.Context, name string, args function.Args) (any, error)
}

// Bind offers a registry's functions, run in env.
func Bind[E any](registry *function.Registry[E], env E) Functions {
	return bound[E]{Registry: registry, env: env}
}

type bound[E any] struct {
	*function.Registry[E]
	env E
}

func (b bound[E]) Names() (names []string) {
	for _, f := range b.All() {
		names = append(names, f.Name)
	}
	return names
}

func (b bound[E]) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return b.Registry.Call(ctx, b.env, name, args)
}

func (s Scope) data(name string) *value.Map {
	source := map[string]func() *value.Map{"opts": s.Opts, "grains": s.Grains, "pillar": s.Pillar}[name]
	if source != nil {
		if m := source(); m != nil {
			return m
		}
	}
	return value.NewMap()
}

func (s Scope) functions(table string) Functions {
	if functions := map[string]Functions{"salt": s.Salt, "states": s.States, "runners": s.Runners}[table]; functions != nil {
		return functions
	}
	return Bind(function.NewRegistry[any](), nil)
}
