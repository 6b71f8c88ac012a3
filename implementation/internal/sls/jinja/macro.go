package jinja

import (
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// macro is a macro, or the body of a call block, with the frame that it was defined in.
type macro struct {
	*syntax.Macro
	home frame
}

func (m *macro) TypeName() string { return "Macro" }

func (m *macro) String() string { return "<Macro '" + m.Name + "'>" }

func (m *macro) Attr(name string) (any, bool) {
	v, ok := map[string]any{
		"name": m.Name, "arguments": object.Tuple(object.Strings(m.Params).Items),
		"catch_kwargs": m.UsesKwargs, "catch_varargs": m.UsesVarargs, "caller": m.UsesCaller,
	}[name]
	return v, ok
}

func (m *macro) Call(c *object.Call) any {
	f := m.home.inner()
	f.enter(m.Name)
	defer f.leave()
	var omitted []int
	for i, param := range m.Params {
		v, given := c.Take(param)
		if !given {
			v, omitted = f.undefined("parameter '%s' was not provided", param), append(omitted, i)
		}
		f.scope.set(param, v)
	}
	m.bindExtras(f, c)
	for _, i := range omitted {
		if index := i - len(m.Params) + len(m.Defaults); index >= 0 {
			f.scope.set(m.Params[i], f.eval(m.Defaults[index]))
		}
	}
	result, _ := f.captured(m.Body)
	return result
}

func (m *macro) bindExtras(f frame, c *object.Call) {
	if m.UsesCaller {
		caller, _ := c.Keyword("caller")
		if caller == nil {
			caller = f.undefined("No caller defined")
		}
		f.scope.set("caller", caller)
	}
	if m.UsesKwargs {
		f.scope.set("kwargs", c.Kwargs())
	} else if len(c.Names) > 0 {
		object.Raise("macro '%s' takes no keyword argument '%s'", m.Name, c.Names[0])
	}
	if m.UsesVarargs {
		f.scope.set("varargs", object.Tuple(c.Varargs()))
	} else if len(c.Positional) > 0 {
		object.Raise("macro '%s' takes not more than %d argument(s)", m.Name, len(m.Params))
	}
}
