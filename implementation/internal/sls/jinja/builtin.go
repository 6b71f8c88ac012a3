package jinja

import "github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"

// builtin returns one of Jinja's global functions, or nil.
func builtin(name string) any {
	var run func(*object.Call) any
	switch name {
	case "range":
		run = makeRange
	case "dict":
		run = func(c *object.Call) any {
			dict := &object.Dict{}
			dict.UpdateFrom(c)
			return dict
		}
	case "namespace":
		run = func(c *object.Call) any {
			ns := &namespace{}
			ns.fields.UpdateFrom(c)
			return ns
		}
	case "cycler":
		run = func(c *object.Call) any {
			if len(c.Positional) == 0 {
				object.Raise("at least one item has to be provided")
			}
			return &cycler{items: c.Varargs()}
		}
	case "joiner":
		run = makeJoiner
	default:
		return nil
	}
	return &object.Func{Name: name, Run: run}
}

func makeRange(c *object.Call) any {
	r := object.Range{Stop: int64(c.Int("stop")), Step: 1}
	if len(c.Positional) > 0 {
		r.Start, r.Stop = r.Stop, int64(c.Int("stop"))
	}
	if len(c.Positional) > 0 {
		if r.Step = int64(c.Int("step")); r.Step == 0 {
			object.Raise("range() arg 3 must not be zero")
		}
	}
	if r.Len() > MaxRange {
		object.Raise("Range too big. The limit is %d items.", MaxRange)
	}
	return r
}

func makeJoiner(c *object.Call) any {
	separator := c.ArgOr("sep", ", ")
	var next any = ""
	return &object.Func{Name: "joiner", Run: func(*object.Call) any {
		result := next
		next = separator
		return result
	}}
}

// namespace carries assignments out of a loop or block.
type namespace struct{ fields object.Dict }

func (n *namespace) TypeName() string { return "Namespace" }

func (n *namespace) Attr(name string) (any, bool) { return n.fields.Get(name) }

type cycler struct {
	items []any
	index int
}

func (c *cycler) TypeName() string { return "Cycler" }

func (c *cycler) Attr(name string) (any, bool) {
	switch name {
	case "current":
		return c.items[c.index], true
	case "next":
		return &object.Func{Name: name, Run: func(*object.Call) any {
			item := c.items[c.index]
			c.index = (c.index + 1) % len(c.items)
			return item
		}}, true
	case "reset":
		return &object.Func{Name: name, Run: func(*object.Call) any {
			c.index = 0
			return nil
		}}, true
	}
	return nil, false
}
