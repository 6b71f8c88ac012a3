package execution

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
)

// PreferDaemon makes functions that act on a daemon's state run there when salt-call calls them.
func PreferDaemon(funcs ...*Func) []*Func {
	for i, f := range funcs {
		funcs[i] = f.Around(func(ctx context.Context, env *Env, args function.Args, inner *Func) (any, error) {
			if result, ran, err := env.InDaemon(ctx, inner.Name, args); ran || err != nil {
				return result, err
			}
			return inner.Call(ctx, env, args)
		})
	}
	return funcs
}

// Plain describes a function that needs nothing but its arguments.
func Plain[A, R any](name, doc string, fn func(A) (R, error)) *Func {
	return function.New(name, doc, func(_ context.Context, _ *Env, args A) (R, error) { return fn(args) })
}

// Getter describes a function that has no parameters and cannot fail.
func Getter[R any](name, doc string, get func(*Env) R) *Func {
	return function.New(name, doc, func(_ context.Context, env *Env, _ function.NoArgs) (R, error) { return get(env), nil })
}

// Fact describes a function that has no parameters and needs no environment.
func Fact[R any](name, doc string, get func() (R, error)) *Func {
	return Plain(name, doc, func(function.NoArgs) (R, error) { return get() })
}
