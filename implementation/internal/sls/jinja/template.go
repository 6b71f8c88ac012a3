// Package jinja runs Jinja templates as Python's jinja2 does in its sandbox, with undefined values as errors.
//
// Package syntax parses, package object holds the Python-like values, and package filters has Jinja's and Salt's
// filters and tests. Only template files are ever parsed: no value is evaluated as a template, whatever it holds.
package jinja

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// Template is a compiled template. Any number of renders may use it at once.
type Template struct {
	Name, Source string
	tree         *syntax.Tree
}

// Error is a template's failure, at the line of the innermost template concerned.
type Error struct {
	Kind     object.Kind
	Template *Template
	Line     int
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Template.Name, e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Compile parses a template. Its error is an *Error.
func Compile(name, source string, opts syntax.Options) (*Template, error) {
	t := &Template{Name: name, Source: source}
	var err error
	t.tree, err = syntax.Parse(source, opts)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, &Error{Kind: object.BadTemplate, Template: t, Line: bad.Line, Err: errors.New(bad.Message)}
	}
	return t, err
}

// Environment is what a render may use.
type Environment struct {
	Filters, Tests map[string]object.Filter
	// Vars are seen by the template itself, and by those that it loads with context. It may be nil.
	Vars *object.Dict
	// Global supplies the variables that every template sees, imported ones too. It is asked once for each name.
	Global func(name string) (any, bool)
	// Load finds the template that another imports, includes or extends, and any variables of its own; those of the
	// importing template win over them. A missing one gives an error that matches fs.ErrNotExist.
	Load func(name string, from *Template) (*Template, *object.Dict, error)
	// Print, if set, stands in for str() in {{ }}, as Jinja's finalize does.
	Print func(any) string
	// AllowUndefined lets undefined values print as nothing and count as false and empty.
	AllowUndefined bool
}

// Render runs the template. Its error is an *Error.
func (t *Template) Render(ctx context.Context, env Environment) (output string, err error) {
	r := &run{env: env, budget: newBudget(ctx), template: t, line: 1}
	defer func() {
		failure := &Error{Template: r.template, Line: r.line}
		switch cause := recover().(type) {
		case nil:
			return
		case *Error:
			failure = cause
		case *object.Error:
			failure.Kind, failure.Err = cause.Kind, cause.Err
		default:
			failure.Err = fmt.Errorf("%w: %v\n%s", ErrInternal, cause, debug.Stack())
		}
		output, err = "", failure
	}()
	var out strings.Builder
	r.execute(t, scopeOf(env.Vars), &out)
	return out.String(), nil
}

// ErrInternal marks a fault in the engine rather than in the template.
var ErrInternal = errors.New("internal error in the template engine")

// run is the state of one render.
type run struct {
	env Environment
	budget
	globals    map[string]any
	modules    map[string]*module // those imported without context, which run only once
	open       []string           // the templates being executed, outermost first
	autoescape bool

	// Where an error would be.
	template *Template
	line     int
}

// Filter implements object.Engine.
func (r *run) Filter(name string) object.Filter { return find("filter", r.env.Filters, name) }

// Test implements object.Engine.
func (r *run) Test(name string) object.Filter { return find("test", r.env.Tests, name) }

func find(kind string, table map[string]object.Filter, name string) object.Filter {
	found, ok := table[name]
	if !ok {
		panic(badTemplate("No %s named '%s'.", kind, name))
	}
	return found
}

// Has implements object.Engine.
func (r *run) Has(name string, test bool) bool {
	if test {
		return r.env.Tests[name] != nil
	}
	return r.env.Filters[name] != nil
}

// Autoescape implements object.Engine.
func (r *run) Autoescape() bool { return r.autoescape }

// Global implements object.Engine.
func (r *run) Global(name string) any {
	v, ok := r.globals[name]
	if ok {
		return v
	}
	if r.env.Global != nil {
		v, ok = r.env.Global(name)
	}
	if !ok {
		if v = builtin(name); v == nil {
			return r.undefined("'%s' is undefined", name)
		}
	}
	if r.globals == nil {
		r.globals = map[string]any{}
	}
	r.globals[name] = v
	return v
}

func (r *run) undefined(format string, args ...any) *object.Undefined {
	return &object.Undefined{Message: fmt.Sprintf(format, args...), Lenient: r.env.AllowUndefined}
}

func badTemplate(format string, args ...any) *object.Error {
	return &object.Error{Kind: object.BadTemplate, Err: fmt.Errorf(format, args...)}
}
