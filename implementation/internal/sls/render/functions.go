package render

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// functionTable is the variable salt, or with a prefix one of its modules, as in salt.pillar.get.
type functionTable struct {
	*session
	prefix string
}

func (t *functionTable) TypeName() string { return "AliasedLoader" }

func (t *functionTable) Contains(item any) bool {
	name, _ := object.AsText(item)
	return t.Functions != nil && t.Functions.Has(t.prefix+name)
}

func (t *functionTable) Attr(name string) (any, bool) {
	full := t.prefix + name
	switch {
	case full == "get":
		return &object.Func{Name: name, Run: t.get}, true
	case !t.Contains(name):
		return &object.Undefined{Message: t.whyMissing(full)}, true
	case !strings.Contains(full, "."):
		return &functionTable{t.session, full + "."}, true
	}
	return &object.Func{Name: full, Run: func(c *object.Call) any { return t.call(full, c) }}, true
}

// whyMissing gives the reason too, if an extension failed to load or a program is lacking.
func (t *functionTable) whyMissing(name string) string {
	if lender, ok := t.Functions.(Lender); ok && lender.Job() != nil {
		if _, err := lender.Job().Functions().Lookup(name); err != nil {
			return err.Error()
		}
	}
	return fmt.Sprintf("'%s' is not available.", name)
}

func (t *functionTable) get(c *object.Call) any {
	name, fallback := c.Text("key"), c.ArgOr("default", nil)
	if !t.Contains(name) {
		return fallback
	}
	return object.Attr(t, name)
}

func (s *session) call(name string, c *object.Call) any {
	// A lookup may never need its default, and a log line is not worth failing for.
	_, short, _ := strings.Cut(name, ".")
	switch {
	case strings.HasPrefix(name, "log."):
		for i, message := range c.Positional {
			c.Positional[i] = object.Repr(message)
			if text, ok := object.AsText(message); ok {
				c.Positional[i] = text
			}
		}
	case short == "get" && name != "pillar.get":
		object.Defined(c.Positional[:min(1, len(c.Positional))]...)
	default:
		object.Defined(c.Positional...)
		object.Defined(c.Keywords...)
	}
	bridge := object.NewBridge()
	args := function.Args{
		Positional: bridge.Export(object.Tuple(c.Varargs())).([]any),
		Keywords:   bridge.Export(c.Kwargs()).(*value.Map),
	}
	result, err := s.invoke(name, args, bridge, c)
	if err != nil {
		panic(&object.Error{Kind: object.FunctionFailure, Err: fmt.Errorf("%s: %w", name, err)})
	}
	fromPillar := strings.HasPrefix(name, "pillar.") || name == "config.get"
	return bridge.Return(result, fromPillar && s.pillarKeepsOrder() || name == "slsutil.renderer")
}
