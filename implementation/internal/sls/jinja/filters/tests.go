package filters

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func jinjaTests() Table {
	table := Table{
		"defined":     func(v any, _ *call) any { return !object.IsUndefined(v) },
		"undefined":   func(v any, _ *call) any { return object.IsUndefined(v) },
		"none":        isType("NoneType"),
		"boolean":     isType("bool"),
		"integer":     isType("int"),
		"float":       isType("float"),
		"number":      isType("bool", "int", "float"),
		"string":      isType("str"),
		"mapping":     isType("dict"),
		"sequence":    isType("str", "bytes", "list", "tuple", "range", "dict"),
		"true":        func(v any, _ *call) any { return v == true },
		"false":       func(v any, _ *call) any { return v == false },
		"iterable":    func(v any, _ *call) any { return object.Iterable(v) },
		"escaped":     func(v any, _ *call) any { return object.IsMarkup(v) },
		"lower":       func(v any, _ *call) any { return object.IsLower(object.Str(v)) },
		"upper":       func(v any, _ *call) any { return object.IsUpper(object.Str(v)) },
		"odd":         func(v any, _ *call) any { return leaves(v, int64(2), 1) },
		"even":        func(v any, _ *call) any { return leaves(v, int64(2), 0) },
		"divisibleby": func(v any, c *call) any { return leaves(v, c.Arg("num"), 0) },
		"sameas":      func(v any, c *call) any { return object.Same(v, c.Arg("other")) },
		"in":          func(v any, c *call) any { return object.Contains(c.Arg("seq"), v) },
		"filter":      func(v any, c *call) any { return c.Engine.Has(object.Str(v), false) },
		"test":        func(v any, c *call) any { return c.Engine.Has(object.Str(v), true) },
		"callable": func(v any, _ *call) any {
			_, ok := v.(object.Callable)
			return ok || object.IsUndefined(v)
		},
	}
	for _, names := range [][]string{
		{"==", "eq", "equalto"}, {"!=", "ne"}, {"<", "lt", "lessthan"}, {"<=", "le"}, {">", "gt", "greaterthan"}, {">=", "ge"},
	} {
		for _, name := range names {
			table[name] = func(v any, c *call) any { return object.Relate(names[0], v, c.Arg("other")) }
		}
	}
	return table
}

func saltTests() Table {
	return Table{
		"list": isType("list"),
		"match": onText(func(s string, c *call) bool {
			return object.Must(pattern(c.Text("rgx"), c).Match(s)) != nil
		}),
	}
}

func isType(names ...string) object.Filter {
	return func(v any, _ *call) any { return slices.Contains(names, object.TypeName(v)) }
}

func leaves(v, divisor any, remainder int64) bool {
	return object.Equal(object.Binary("%", v, divisor), remainder)
}
