package object

import "slices"

// Callable is a value that a template can call.
type Callable interface{ Call(c *Call) any }

// Func is a function or a bound method.
type Func struct {
	Name string
	Run  func(c *Call) any
}

// Call runs the function.
func (f *Func) Call(c *Call) any { return f.Run(c) }

// TypeName implements Object.
func (f *Func) TypeName() string { return "function" }

// Attr implements Object.
func (f *Func) Attr(string) (any, bool) { return nil, false }

func (f *Func) String() string { return "<built-in function " + f.Name + ">" }

// Filter transforms a value. A test is a filter that returns a bool.
type Filter func(v any, c *Call) any

// Engine is what a running function may ask of the render that called it.
type Engine interface {
	// Filter and Test raise if there is none of that name.
	Filter(name string) Filter
	Test(name string) Filter
	// Has reports whether there is a filter, or else a test, of that name.
	Has(name string, test bool) bool
	// Global returns a variable that all templates see, whatever they have assigned to that name.
	Global(name string) any
	Autoescape() bool
	// Step counts a unit of work, and Made a new value, which it returns. Both raise past the render's limits.
	Step()
	Made(v any) any
	// Outside does work whose time is not the template's own.
	Outside(work func())
}

// Call holds the arguments of one call. A function takes its parameters from it in order, each by position or
// by name, and whatever it leaves is an error:
//
//	strings.Replace(s, c.Text("old"), c.Text("new"), c.IntOr("count", -1))
type Call struct {
	Engine     Engine
	Name       string
	Positional []any
	Names      []string
	Keywords   []any
}

// With returns a call of another function with the given arguments.
func (c *Call) With(name string, positional ...any) *Call {
	return &Call{Engine: c.Engine, Name: name, Positional: positional}
}

// Rest takes all remaining arguments, as a call that can be made any number of times through Copy.
func (c *Call) Rest(name string) *Call {
	rest := *c
	rest.Name = name
	c.Positional, c.Names, c.Keywords = nil, nil, nil
	return &rest
}

// Copy returns a call with the same arguments left to take.
func (c *Call) Copy() *Call {
	twin := *c
	return &twin
}

// Invoke calls a value.
func (c *Call) Invoke(callee any) any {
	callable, ok := callee.(Callable)
	if !ok {
		Defined(callee)
		Raise("'%s' object is not callable", TypeName(callee))
	}
	return c.finish(callable.Call(c))
}

// Apply calls a filter or test.
func (c *Call) Apply(filter Filter, v any) any {
	result := c.finish(filter(v, c))
	if Same(result, v) {
		c.Engine.Step()
		return result
	}
	return c.Engine.Made(result)
}

func (c *Call) finish(result any) any {
	if len(c.Names) > 0 {
		Raise("%s() got an unexpected keyword argument '%s'", c.Name, c.Names[0])
	}
	if len(c.Positional) > 0 {
		Raise("%s() got %d more arguments than it takes", c.Name, len(c.Positional))
	}
	return result
}

// Take takes the next parameter, if it was given.
func (c *Call) Take(name string) (any, bool) {
	if len(c.Positional) == 0 {
		return c.Keyword(name)
	}
	if slices.Contains(c.Names, name) {
		Raise("%s() got multiple values for argument '%s'", c.Name, name)
	}
	v := c.Positional[0]
	c.Positional = c.Positional[1:]
	return v, true
}

// Keyword takes a parameter that can only be given by name.
func (c *Call) Keyword(name string) (any, bool) {
	i := slices.Index(c.Names, name)
	if i < 0 {
		return nil, false
	}
	v := c.Keywords[i]
	c.Names = slices.Concat(c.Names[:i], c.Names[i+1:])
	c.Keywords = slices.Concat(c.Keywords[:i], c.Keywords[i+1:])
	return v, true
}

// Arg takes a required parameter.
func (c *Call) Arg(name string) any {
	v, ok := c.Take(name)
	if !ok {
		Raise("%s() missing 1 required positional argument: '%s'", c.Name, name)
	}
	return v
}

// ArgOr takes an optional parameter.
func (c *Call) ArgOr(name string, fallback any) any {
	if v, ok := c.Take(name); ok {
		return v
	}
	return fallback
}

// Text takes a required string.
func (c *Call) Text(name string) string { return Text(c.Arg(name)) }

// TextOr takes an optional string; None counts as absent.
func (c *Call) TextOr(name, fallback string) string {
	if v := c.ArgOr(name, nil); v != nil {
		return Text(v)
	}
	return fallback
}

// Int takes a required integer.
func (c *Call) Int(name string) int { return Int(c.Arg(name)) }

// IntOr takes an optional integer; None counts as absent.
func (c *Call) IntOr(name string, fallback int) int {
	if v := c.ArgOr(name, nil); v != nil {
		return Int(v)
	}
	return fallback
}

// Flag takes an optional truth value that defaults to false.
func (c *Call) Flag(name string) bool { return Truth(c.ArgOr(name, false)) }

// Varargs takes the remaining positional arguments.
func (c *Call) Varargs() []any {
	rest := c.Positional
	c.Positional = nil
	return rest
}

// Kwargs takes the remaining keyword arguments.
func (c *Call) Kwargs() *Dict {
	rest := &Dict{}
	for i, name := range c.Names {
		rest.Set(name, c.Keywords[i])
	}
	c.Names, c.Keywords = nil, nil
	return rest
}
