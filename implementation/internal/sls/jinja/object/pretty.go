package object

import "github.com/saltsim/saltsim/implementation/internal/base/pyval"

// Pretty is Python's pprint.pformat: sorted keys, and one member a line for what does not fit on one.
func Pretty(v any) string {
	Repr(v) // Raises for what is too large.
	return pyval.PrettyPrinter{Indent: 1, Repr: Repr, Split: splitForPretty, Written: CheckText}.Format(withSortedKeys(v, 0))
}

func withSortedKeys(v any, depth int) any {
	checkDepth(depth)
	if dict, ok := v.(*Dict); ok {
		sorted := &Dict{}
		for _, pair := range sortedIfPossible(dict.Pairs()) {
			sorted.Set(pair.(Tuple)[0], withSortedKeys(pair.(Tuple)[1], depth+1))
		}
		return sorted
	}
	if kind := TypeName(v); kind != "list" && kind != "tuple" {
		return v
	}
	var items []any
	for _, item := range Items(v) {
		items = append(items, withSortedKeys(item, depth+1))
	}
	if TypeName(v) == "tuple" {
		return Tuple(items)
	}
	return NewList(items)
}

func splitForPretty(v any) (text string, members []pyval.Member) {
	switch TypeName(v) {
	case "str":
		return Text(v), nil
	case "dict", "list", "tuple":
		dict, isDict := v.(*Dict)
		for _, item := range Items(v) {
			member := pyval.Member{Value: item}
			if isDict {
				member.Label = Repr(item) + ": "
				member.Value, _ = dict.Get(item)
			}
			members = append(members, member)
		}
	}
	return "", members
}
