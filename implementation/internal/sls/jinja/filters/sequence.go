package filters

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func sequenceFilters() Table {
	length := func(v any, _ *call) any { return int64(object.Len(v)) }
	return Table{
		"length":     length,
		"count":      length,
		"list":       func(v any, _ *call) any { return object.NewList(slices.Clone(object.Items(v))) },
		"first":      first,
		"last":       last,
		"random":     random,
		"reverse":    reverse,
		"join":       join,
		"sort":       sort,
		"dictsort":   dictSort,
		"groupby":    groupBy,
		"unique":     unique,
		"min":        extreme("<"),
		"max":        extreme(">"),
		"sum":        sum,
		"batch":      batch,
		"slice":      slice,
		"map":        mapFilter,
		"select":     selection(true, false),
		"reject":     selection(false, false),
		"selectattr": selection(true, true),
		"rejectattr": selection(false, true),
		"items": func(v any, _ *call) any {
			if object.IsUndefined(v) {
				return object.NewIterator(nil)
			}
			return object.NewIterator(object.DictOf(v).Pairs())
		},
	}
}

// getter follows an attribute argument such as "address.city" or "0" into an item. None means the item itself.
// A fallback other than None replaces what is undefined.
func getter(attribute, fallback any) func(any) any {
	var path []any
	if dotted, ok := object.AsText(attribute); ok {
		for part := range strings.SplitSeq(dotted, ".") {
			if index, err := strconv.ParseUint(part, 10, 31); err == nil {
				path = append(path, int64(index))
			} else {
				path = append(path, part)
			}
		}
	} else if attribute != nil {
		path = []any{attribute}
	}
	return func(item any) any {
		for _, step := range path {
			if item = object.Item(item, step); fallback != nil && object.IsUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

// sortKey is a getter that ignores case unless told not to.
func sortKey(caseSensitive bool, attribute, fallback any) func(any) any {
	get := getter(attribute, fallback)
	return func(item any) any {
		key := get(item)
		if text, ok := object.AsText(key); ok && !caseSensitive {
			return strings.ToLower(text)
		}
		return key
	}
}

func noItem(which string) any {
	return &object.Undefined{Message: "No " + which + " item, sequence was empty."}
}

func first(v any, _ *call) any {
	iterator, ok := v.(*object.Iterator)
	if !ok {
		iterator = object.NewIterator(object.Items(v))
	}
	if item, ok := iterator.Next(); ok {
		return item
	}
	return noItem("first")
}

func last(v any, _ *call) any {
	if object.Len(v) == 0 {
		return noItem("last")
	}
	items := object.Items(v)
	return items[len(items)-1]
}

func random(v any, _ *call) any {
	if object.Len(v) == 0 {
		return noItem("random")
	}
	return object.Item(v, rand.Int64N(int64(object.Len(v))))
}

func reverse(v any, _ *call) any {
	if _, isText := object.AsText(v); isText {
		return object.Slice(v, nil, nil, int64(-1))
	}
	items := slices.Clone(object.Items(v))
	slices.Reverse(items)
	if _, wasIterator := v.(*object.Iterator); wasIterator {
		return object.NewList(items)
	}
	return object.NewIterator(items)
}

func join(v any, c *call) any {
	separator := c.ArgOr("d", "")
	items := mapped(object.Items(v), getter(c.ArgOr("attribute", nil), nil))
	escape := c.Engine.Autoescape() && (object.IsMarkup(separator) || slices.ContainsFunc(items, object.IsMarkup))
	if escape {
		separator = object.Escape(separator)
	}
	parts, size := make([]string, len(items)), 0
	for i, item := range items {
		if escape {
			item = object.Escape(item)
		}
		parts[i] = object.Str(item)
		size += len(parts[i])
		object.CheckText(size)
	}
	if escape {
		return object.Markup(object.Join(object.Str(separator), parts...))
	}
	return object.Join(object.Str(separator), parts...)
}

func sort(v any, c *call) any {
	descending, caseSensitive, attributes := c.Flag("reverse"), c.Flag("case_sensitive"), []any{c.ArgOr("attribute", nil)}
	if listed, ok := object.AsText(attributes[0]); ok {
		attributes = object.Strings(strings.Split(listed, ",")).Items
	}
	var keys []func(any) any
	for _, attribute := range attributes {
		keys = append(keys, sortKey(caseSensitive, attribute, nil))
	}
	return object.NewList(object.Sort(object.Items(v), func(item any) any {
		key := make(object.Tuple, len(keys))
		for i, get := range keys {
			key[i] = get(item)
		}
		return key
	}, descending))
}

func dictSort(v any, c *call) any {
	caseSensitive, position := c.Flag("case_sensitive"), slices.Index([]string{"key", "value"}, c.TextOr("by", "key"))
	if position < 0 {
		object.Raise(`You can only sort by either "key" or "value"`)
	}
	key := sortKey(caseSensitive, int64(position), nil)
	return object.NewList(object.Sort(object.DictOf(v).Pairs(), key, c.Flag("reverse")))
}

func groupBy(v any, c *call) any {
	attribute, fallback := c.Arg("attribute"), c.ArgOr("default", nil)
	key, groups := sortKey(c.Flag("case_sensitive"), attribute, fallback), object.NewList(nil)
	var members *object.List
	for _, item := range object.Sort(object.Items(v), key, false) {
		if members == nil || !object.Equal(key(item), key(members.Items[0])) {
			members = object.NewList(nil)
			groups.Append(object.Group{Key: getter(attribute, fallback)(item), Members: members})
		}
		members.Append(item)
	}
	return groups
}

func unique(v any, c *call) any {
	key, seen := sortKey(c.Flag("case_sensitive"), c.ArgOr("attribute", nil), nil), &object.Dict{}
	return object.NewIterator(kept(object.Items(v), func(item any) bool {
		before := seen.Len()
		seen.Set(key(item), nil)
		return seen.Len() > before
	}))
}

func extreme(op string) object.Filter {
	return func(v any, c *call) any {
		return best(op, object.Items(v), sortKey(c.Flag("case_sensitive"), c.ArgOr("attribute", nil), nil))
	}
}

func best(op string, items []any, key func(any) any) any {
	if len(items) == 0 {
		return noItem("aggregated")
	}
	winner, winning := items[0], key(items[0])
	for _, item := range items[1:] {
		if candidate := key(item); object.Ordered(op, candidate, winning) {
			winner, winning = item, candidate
		}
	}
	return winner
}

func sum(v any, c *call) any {
	get, total := getter(c.ArgOr("attribute", nil), nil), c.ArgOr("start", int64(0))
	for _, item := range object.Items(v) {
		total = c.Engine.Made(object.Binary("+", total, get(item)))
	}
	return total
}

func batch(v any, c *call) any {
	size, filler := c.Int("linecount"), c.ArgOr("fill_with", nil)
	if size < 1 {
		object.Raise("batch needs a size of at least 1")
	}
	var batches []any
	for items := range slices.Chunk(object.Items(v), size) {
		row := object.NewList(slices.Clone(items))
		for filler != nil && len(row.Items) < size {
			row.Append(filler)
		}
		batches = append(batches, row)
	}
	return object.NewIterator(batches)
}

func slice(v any, c *call) any {
	count, filler, items := c.Int("slices"), c.ArgOr("fill_with", nil), object.Items(v)
	if count < 1 {
		object.Raise("slice needs a count of at least 1")
	}
	object.CheckItems(count)
	columns, size, longer := make([]any, count), len(items)/count, len(items)%count
	for i := range columns {
		column := object.NewList(slices.Clone(items[:size]))
		items = items[size:]
		if i < longer {
			column.Append(items[0])
			items = items[1:]
		} else if filler != nil {
			column.Append(filler)
		}
		columns[i] = column
	}
	return object.NewIterator(columns)
}

// itemsIfAny lets map and select take anything false, such as None, as empty.
func itemsIfAny(v any) []any {
	if !object.Truth(v) {
		return nil
	}
	return object.Items(v)
}

func mapFilter(v any, c *call) any {
	if len(c.Positional) == 0 {
		return object.NewIterator(mapped(itemsIfAny(v), getter(c.Arg("attribute"), c.ArgOr("default", nil))))
	}
	each := c.Rest(c.Text("filter"))
	return object.NewIterator(mapped(itemsIfAny(v), func(item any) any {
		return each.Copy().Apply(c.Engine.Filter(each.Name), item)
	}))
}

func selection(wanted, byAttribute bool) object.Filter {
	return func(v any, c *call) any {
		get := getter(nil, nil)
		if byAttribute {
			get = getter(c.Arg("attribute"), nil)
		}
		each := c.Rest(c.TextOr("test", ""))
		return object.NewIterator(kept(itemsIfAny(v), func(item any) bool {
			item = get(item)
			if each.Name != "" {
				item = each.Copy().Apply(c.Engine.Test(each.Name), item)
			}
			return object.Truth(item) == wanted
		}))
	}
}
