package filters

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// combinationFilters are those that Salt takes from Python's itertools.
func combinationFilters() Table {
	return Table{
		"zip":         func(v any, c *call) any { return zip(pools(v, c), false, nil) },
		"zip_longest": func(v any, c *call) any { return zip(pools(v, c), true, c.ArgOr("fillvalue", nil)) },
		"compress": func(v any, c *call) any {
			pairs := object.Items(zip([][]any{object.Items(v), object.Items(c.Arg("selectors"))}, false, nil))
			chosen := kept(pairs, func(pair any) bool { return object.Truth(object.Items(pair)[1]) })
			return object.NewIterator(mapped(chosen, getter(int64(0), nil)))
		},
		"product": func(v any, c *call) any {
			factors := pools(v, c)
			return arrange(c, repeated(factors, c.IntOr("repeat", 1)), func([]int, int) bool { return true })
		},
		"permutations": drawing(func(taken []int, next int) bool { return !slices.Contains(taken, next) }),
		"combinations": drawing(func(taken []int, next int) bool { return len(taken) == 0 || next > taken[len(taken)-1] }),
		"combinations_with_replacement": drawing(func(taken []int, next int) bool {
			return len(taken) == 0 || next >= taken[len(taken)-1]
		}),
	}
}

func pools(v any, c *call) [][]any {
	all := [][]any{object.Items(v)}
	for _, other := range c.Varargs() {
		all = append(all, object.Items(other))
	}
	return all
}

func repeated(pools [][]any, count int) [][]any {
	if count < 0 || count > object.MaxDepth {
		object.Raise("the length must be from 0 to %d", object.MaxDepth)
	}
	return slices.Repeat(pools, count)
}

func zip(pools [][]any, longest bool, filler any) any {
	count := len(pools[0])
	for _, pool := range pools {
		if len(pool) > count == longest {
			count = len(pool)
		}
	}
	object.CheckItems(count * len(pools))
	rows := make([]any, count)
	for i := range rows {
		row := make(object.Tuple, len(pools))
		for j, pool := range pools {
			row[j] = filler
			if i < len(pool) {
				row[j] = pool[i]
			}
		}
		rows[i] = row
	}
	return object.NewIterator(rows)
}

// drawing makes a filter that draws r items from one pool in every way that a rule allows.
func drawing(allowed func(taken []int, next int) bool) object.Filter {
	return func(v any, c *call) any {
		items := object.Items(v)
		return arrange(c, repeated([][]any{items}, c.IntOr("r", len(items))), allowed)
	}
}

// arrange lists the tuples with one item from each pool, where allowed judges each index by those before it.
func arrange(c *call, pools [][]any, allowed func(taken []int, next int) bool) any {
	var rows []any
	var extend func(taken []int)
	extend = func(taken []int) {
		if len(taken) == len(pools) {
			object.CheckItems(len(rows) * len(pools))
			row := make(object.Tuple, len(pools))
			for i, index := range taken {
				row[i] = pools[i][index]
			}
			rows = append(rows, row)
			return
		}
		for next := range pools[len(taken)] {
			c.Engine.Step()
			if allowed(taken, next) {
				extend(append(taken, next))
			}
		}
	}
	extend(make([]int, 0, len(pools)))
	return object.NewIterator(rows)
}
