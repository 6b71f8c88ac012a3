package jinja

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// eval computes an expression. An absent one, such as the bound of a slice, is None.
func (f frame) eval(expr syntax.Expr) any {
	switch e := expr.(type) {
	case *syntax.Const:
		return e.Value
	case *syntax.Name:
		return f.variable(e.Name)
	case *syntax.List:
		return object.NewList(f.evalAll(e.Items))
	case *syntax.Tuple:
		return object.Tuple(f.evalAll(e.Items))
	case *syntax.Dict:
		dict := &object.Dict{}
		for i, key := range e.Keys {
			dict.Set(f.eval(key), f.evalFor(key, e.Values[i]))
		}
		return dict
	case *syntax.Attr:
		return f.relaxed(object.Attr(f.evalFor(e, e.Object), e.Name))
	case *syntax.Item:
		return f.relaxed(object.Item(f.eval(e.Object), f.evalFor(e, e.Key)))
	case *syntax.Slice:
		return f.Made(object.Slice(f.eval(e.Object), f.eval(e.Start), f.eval(e.Stop), f.evalFor(e, e.Step)))
	case *syntax.Call:
		return f.call(e, nil)
	case *syntax.Apply:
		return f.apply(e, f.eval(e.Subject))
	case *syntax.Unary:
		return unary(e.Op, f.evalFor(e, e.Operand))
	case *syntax.Binary:
		return f.binary(e)
	case *syntax.Compare:
		return f.compare(e)
	case *syntax.Choice:
		if object.Truth(f.evalFor(e, e.Test)) {
			return f.eval(e.Then)
		} else if e.Else != nil {
			return f.eval(e.Else)
		}
		return &object.Undefined{Lenient: true, Message: fmt.Sprintf(
			"the inline if-expression on line %d evaluated to false and no else section was defined.", e.Line)}
	}
	return nil
}

func (f frame) evalAll(exprs []syntax.Expr) []any {
	values := make([]any, len(exprs))
	for i, expr := range exprs {
		values[i] = f.eval(expr)
	}
	return values
}

func (f frame) variable(name string) any {
	if v, ok := f.scope.lookup(name); ok {
		return v
	}
	if name == "self" {
		return &blockIndex{f}
	}
	return f.Global(name)
}

// relaxed applies AllowUndefined to the result of a lookup.
func (f frame) relaxed(v any) any {
	if undefined, ok := v.(*object.Undefined); ok && f.env.AllowUndefined {
		undefined.Lenient = true
	}
	return v
}

func unary(op string, v any) any {
	switch op {
	case "not":
		return !object.Truth(v)
	case "-":
		return object.Negate(v)
	}
	return object.Positive(v)
}

func (f frame) binary(e *syntax.Binary) any {
	left := f.evalFor(e, e.Left)
	if e.Op == "and" || e.Op == "or" {
		if object.Truth(left) == (e.Op == "or") {
			return left
		}
		return f.eval(e.Right)
	}
	right := f.evalFor(e, e.Right)
	switch {
	case e.Op != "~":
		return f.Made(object.Binary(e.Op, left, right))
	case f.autoescape && (object.IsMarkup(left) || object.IsMarkup(right)):
		return f.Made(object.Binary("+", object.Escape(left), object.Escape(right)))
	}
	return f.Made(object.Join("", object.Str(left), object.Str(right)))
}

func (f frame) compare(e *syntax.Compare) bool {
	left := f.eval(e.Operands[0])
	for i, op := range e.Ops {
		right := f.evalFor(e, e.Operands[i+1])
		if list, ok := right.(*object.List); ok {
			f.Made(list) // Searching a list is as much work as making one.
		}
		if !object.Relate(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (f frame) call(e *syntax.Call, caller *macro) any {
	callee := f.eval(e.Callee)
	name := "function"
	switch callee := callee.(type) {
	case *object.Func:
		name = callee.Name
	case *macro:
		name = callee.Name
	}
	c := f.arguments(name, &e.Arguments)
	if caller != nil {
		c.Names, c.Keywords = append(c.Names, "caller"), append(c.Keywords, caller)
	}
	f.at(e)
	f.Step()
	result := c.Invoke(callee)
	if name != "get" && name != "setdefault" && name != "pop" { // These make nothing, and are often in loops.
		f.Made(result)
	}
	return result
}

func (f frame) apply(e *syntax.Apply, subject any) any {
	c := f.arguments(e.Name, &e.Arguments)
	f.at(e)
	if e.IsTest {
		return c.Apply(f.Test(e.Name), subject)
	}
	return f.relaxed(c.Apply(f.Filter(e.Name), subject))
}

func (f frame) arguments(name string, args *syntax.Arguments) *object.Call {
	c := &object.Call{Engine: f.run, Name: name, Positional: f.evalAll(args.Positional)}
	if args.Star != nil {
		c.Positional = append(c.Positional, object.Items(f.eval(args.Star))...)
	}
	// Clipped, because the names belong to the shared tree.
	c.Names, c.Keywords = slices.Clip(args.Names), f.evalAll(args.Keywords)
	if args.DoubleStar != nil {
		for key, v := range object.DictOf(f.eval(args.DoubleStar)).All() {
			if slices.Contains(args.Names, object.Text(key)) {
				object.Raise("%s() got multiple values for keyword argument '%s'", name, key)
			}
			c.Names, c.Keywords = append(c.Names, object.Text(key)), append(c.Keywords, v)
		}
	}
	return c
}
