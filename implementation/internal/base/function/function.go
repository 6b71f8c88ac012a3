// Package function turns a typed Go function into a Salt function.
//
// The fields of the function's argument struct are its parameters, in order:
//
//	type getArgs struct {
//		Key       string     `arg:"key,required"`
//		Default   any        `arg:"default" default:""`
//		Delimiter string     `arg:"delimiter" default:":"`
//		Merge     *bool      `arg:"merge"`          // nil when absent or None
//		Quiet     bool       `arg:"quiet,keyword"`  // never filled by position
//		Rest      []any      `arg:"*args"`          // or []string
//		Extra     *value.Map `arg:"**kwargs"`       // never nil
//	}
//
// Embedded structs contribute their fields. A default is literal for a string field and JSON otherwise.
// Strings accept any scalar, bools follow Python's truth rules, a []string accepts a single scalar,
// and a time.Duration is given in seconds. See also Optional, CommaList and Binder.
//
// The package is generic over the environment E, so execution modules, states, runners and wheel share it.
package function

import (
	"context"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/value"
)

// NoArgs is the argument struct of a function without parameters.
type NoArgs struct{}

// Func is a Salt function that runs in an environment of type E.
type Func[E any] struct {
	Name      string // "module.function"
	Doc       string
	Outputter string // how the result prefers to be printed; empty for the default

	lookup    bool
	missing   func() string
	signature func() *Signature
	call      func(context.Context, E, Args) (any, error)
}

// New describes fn as a Salt function. The result of fn is converted with value.From.
// A is inspected on first use, so building a large registry costs almost nothing.
func New[E, A, R any](name, doc string, fn func(context.Context, E, A) (R, error)) *Func[E] {
	signature := sync.OnceValue(func() *Signature { return inspect(reflect.TypeFor[A]()) })
	call := func(ctx context.Context, env E, args Args) (any, error) {
		var bound A
		if err := signature().bind(name, args, reflect.ValueOf(&bound).Elem()); err != nil {
			return nil, err
		}
		result, err := fn(ctx, env, bound)
		if err != nil {
			return nil, err
		}
		return value.From(result), nil
	}
	return &Func[E]{Name: name, Doc: doc, signature: signature, call: call}
}

// Dynamic describes a function that binds its own arguments, such as one written in Python.
func Dynamic[E any](name, doc string, signature Signature, call func(context.Context, E, Args) (any, error)) *Func[E] {
	return &Func[E]{Name: name, Doc: doc, signature: func() *Signature { return &signature }, call: call}
}

// WithOutputter names the function's preferred outputter and returns the function.
func (f *Func[E]) WithOutputter(name string) *Func[E] {
	f.Outputter = name
	return f
}

// AsLookup declares that the function only looks things up, and returns it. Its answer must follow from its arguments and
// the minion's grains, pillar and options alone: it reads no file or variable, starts nothing, sends nothing and keeps nothing.
// Virtual minions run such functions unconfined on the user's machine, with arguments from any state tree.
func (f *Func[E]) AsLookup() *Func[E] {
	f.lookup = true
	return f
}

// IsLookup reports whether AsLookup was declared.
func (f *Func[E]) IsLookup() bool { return f.lookup }

// Unless makes the function unavailable whenever missing gives a reason, as Salt's __virtual__ does, and returns it.
// Templates test for such functions to learn what is installed.
func (f *Func[E]) Unless(missing func() string) *Func[E] {
	f.missing = missing
	return f
}

func (f *Func[E]) lacks() string {
	if f.missing == nil {
		return ""
	}
	return f.missing()
}

// Alias returns the same function under another name.
func (f *Func[E]) Alias(name string) *Func[E] {
	alias := *f
	alias.Name, alias.Doc = name, "Another name for "+f.Name+"."
	return &alias
}

// Around returns the function with its calls going through wrap, which may pass them on to inner.
func (f *Func[E]) Around(wrap func(ctx context.Context, env E, args Args, inner *Func[E]) (any, error)) *Func[E] {
	wrapped := *f
	wrapped.lookup = false // nothing is known of wrap
	wrapped.call = func(ctx context.Context, env E, args Args) (any, error) { return wrap(ctx, env, args, f) }
	return &wrapped
}

// Module returns the part of the name before the dot.
func (f *Func[E]) Module() string {
	module, _, _ := strings.Cut(f.Name, ".")
	return module
}

// Signature describes the function's parameters. Callers must not change it.
func (f *Func[E]) Signature() *Signature { return f.signature() }

// Call binds args and runs the function. A panic fails this call alone, as a *CrashError.
func (f *Func[E]) Call(ctx context.Context, env E, args Args) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, &CrashError{Cause: cause, Trace: string(debug.Stack())}
		}
	}()
	return f.call(ctx, env, args)
}
