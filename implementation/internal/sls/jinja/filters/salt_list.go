package filters

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyrandom"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func saltListFilters() Table {
	return Table{
		"sequence":             ensureSequence,
		"is_list":              isType("list"),
		"is_iter":              func(v any, _ *call) any { return isCollection(v) },
		"unique":               saltUnique,
		"min":                  saltExtreme("<"),
		"max":                  saltExtreme(">"),
		"avg":                  average,
		"union":                combine(func(inFirst, inSecond bool) bool { return true }),
		"intersect":            combine(func(inFirst, inSecond bool) bool { return inFirst && inSecond }),
		"difference":           combine(func(_, inSecond bool) bool { return !inSecond }),
		"symmetric_difference": combine(func(inFirst, inSecond bool) bool { return inFirst != inSecond }),
		"compare_lists":        compareLists,
		"exactly_n_true":       func(v any, c *call) any { return countTrue(v) == c.IntOr("amount", 1) },
		"exactly_one_true":     func(v any, _ *call) any { return countTrue(v) == 1 },
		"random_sample":        func(v any, c *call) any { return sample(v, c.Int("size"), c.ArgOr("seed", nil)) },
		"random_shuffle":       func(v any, c *call) any { return sample(v, object.Len(v), c.ArgOr("seed", nil)) },
		"flatten": func(v any, c *call) any {
			f := flattener{call: c, levels: c.IntOr("levels", object.MaxDepth+1), keepNulls: c.Flag("preserve_nulls")}
			f.add(v, 0)
			return &f.result
		},
		"substring_in_list": func(v any, c *call) any {
			return slices.ContainsFunc(object.Items(c.Arg("list_to_search")), func(item any) bool { return object.Contains(item, v) })
		},
		"sorted_ignorecase": func(v any, _ *call) any {
			return object.NewList(object.Sort(object.Items(v), func(item any) any { return strings.ToLower(object.Text(item)) }, false))
		},
	}
}

func ensureSequence(v any, _ *call) any {
	if slices.Contains([]string{"list", "tuple", "set", "dict"}, object.TypeName(v)) {
		return v
	}
	return object.NewList([]any{v})
}

func isCollection(v any) bool { return object.Iterable(v) && object.TypeName(v) != "str" }

// distinct is a collection that finds equal items by hash where it can, and by comparing where it cannot.
type distinct struct {
	items, unhashable []any
	hashable          object.Dict
}

func distinctOf(items []any) *distinct {
	d := &distinct{}
	for _, item := range items {
		if d.has(item) {
			continue
		}
		d.items = append(d.items, item)
		if hashesSafely(item) {
			d.hashable.Set(item, nil)
		} else {
			d.unhashable = append(d.unhashable, item)
		}
	}
	return d
}

func hashesSafely(item any) bool { return object.Hashable(item) && object.TypeName(item) != "tuple" }

func (d *distinct) has(item any) bool {
	if hashesSafely(item) {
		return d.hashable.Has(item)
	}
	return object.IndexOf(d.unhashable, item) >= 0
}

// saltUnique gives a list for a list, but as in Salt a set for a tuple, a text or a generator.
func saltUnique(v any, c *call) any {
	if len(c.Positional)+len(c.Names) > 0 {
		return object.NewList(object.Items(unique(v, c)))
	}
	if object.Hashable(v) {
		return object.NewSet(object.Items(v))
	}
	return object.NewList(distinctOf(object.Items(v)).items)
}

// saltExtreme minds case, unlike Jinja's min and max, whose arguments it also takes.
func saltExtreme(op string) object.Filter {
	return func(v any, c *call) any {
		winner := best(op, object.Items(v), sortKey(object.Truth(c.ArgOr("case_sensitive", true)), c.ArgOr("attribute", nil), nil))
		object.Defined(winner)
		return winner
	}
}

func average(v any, c *call) any {
	if f, ok := asFloat(v); ok {
		return f
	}
	count := int64(object.Len(v))
	return object.Binary("/", sum(v, c), count)
}

func combine(keep func(inFirst, inSecond bool) bool) object.Filter {
	return func(v any, c *call) any {
		other := c.Arg("lst2")
		first, second := distinctOf(object.Items(v)), distinctOf(object.Items(other))
		items := kept(distinctOf(slices.Concat(first.items, second.items)).items, func(item any) bool {
			return keep(first.has(item), second.has(item))
		})
		if object.Hashable(v) && object.Hashable(other) {
			return object.NewSet(items)
		}
		return object.NewList(items)
	}
}

func compareLists(v any, c *call) any {
	before, after, changes := object.Items(v), object.Items(c.Arg("new")), &object.Dict{}
	note := func(name string, items []any, others *distinct) {
		if only := kept(items, func(item any) bool { return !others.has(item) }); only != nil {
			changes.Set(name, object.NewList(only))
		}
	}
	note("new", after, distinctOf(before))
	note("old", before, distinctOf(after))
	return changes
}

func countTrue(v any) int { return len(kept(object.Items(v), object.Truth)) }

func sample(v any, size int, seed any) any {
	source := object.Must(pyrandom.Hashed(new(object.Exporter).Export(seed)))
	return object.NewList(object.Must(source.Sample(object.Items(v), size)))
}

type flattener struct {
	call      *call
	levels    int
	keepNulls bool
	result    object.List
}

func (f *flattener) add(items any, depth int) {
	if depth > object.MaxDepth {
		object.Raise("Reference cycle detected. Check input list.")
	}
	for _, item := range object.Items(items) {
		f.call.Engine.Step()
		switch {
		case !f.keepNulls && (item == nil || item == "None" || item == "null"):
		case depth < f.levels && isCollection(item):
			f.add(item, depth+1)
		default:
			f.result.Append(item)
		}
	}
}
