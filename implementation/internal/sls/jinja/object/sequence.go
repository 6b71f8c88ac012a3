package object

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"
)

// List is Python's list.
type List struct {
	Items []any
	heap  *Heap
}

// NewList returns a list that takes the slice over.
func NewList(items []any) *List { return &List{Items: items} }

// Strings returns a list of strings.
func Strings(texts []string) *List {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return &List{Items: items}
}

// Append adds items at the end.
func (l *List) Append(items ...any) {
	CheckItems(len(l.Items) + len(items))
	l.heap.touch()
	l.Items = append(l.Items, items...)
}

// Tuple is Python's tuple.
type Tuple []any

// Group is one result of the groupby filter: a pair whose parts are also called grouper and list.
type Group struct{ Key, Members any }

// TypeName implements Object.
func (g Group) TypeName() string { return "tuple" }

// Attr implements Object.
func (g Group) Attr(name string) (any, bool) {
	if name == "list" {
		return g.Members, true
	}
	return g.Key, name == "grouper"
}

// Range is Python's range.
type Range struct{ Start, Stop, Step int64 }

// Len is how many numbers the range holds, or MaxItems+1 if that is less.
func (r Range) Len() int {
	span, step := uint64(r.Stop-r.Start), uint64(r.Step)
	if r.Step < 0 {
		span, step = -span, -step
	}
	if r.Step > 0 && r.Start >= r.Stop || r.Step < 0 && r.Start <= r.Stop {
		return 0
	}
	return int(min((span-1)/step, MaxItems)) + 1
}

// Iterator is what Python's generators are to a template: always true, without a length, and used up by reading.
type Iterator struct{ rest []any }

// NewIterator returns an iterator over the items.
func NewIterator(items []any) *Iterator { return &Iterator{items} }

// Remaining is how many items are left.
func (it *Iterator) Remaining() int { return len(it.rest) }

// Next takes one item.
func (it *Iterator) Next() (any, bool) {
	if len(it.rest) == 0 {
		return nil, false
	}
	item := it.rest[0]
	it.rest = it.rest[1:]
	return item, true
}

// Size is len(v), if v has a length.
func Size(v any) (int, bool) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), true
	case Markup:
		return utf8.RuneCountInString(string(v)), true
	case Bytes:
		return len(v), true
	case *List:
		return len(v.Items), true
	case Tuple:
		return len(v), true
	case Group:
		return 2, true
	case Range:
		return v.Len(), true
	case *Dict:
		return v.Len(), true
	case *Set:
		return v.members.Len(), true
	case *View:
		return v.dict.Len(), true
	case *Undefined:
		v.failIfStrict()
		return 0, true
	}
	return 0, false
}

// Len is len(v).
func Len(v any) int {
	size, ok := Size(v)
	if !ok {
		Raise("object of type '%s' has no len()", TypeName(v))
	}
	return size
}

// Iterable reports whether Items accepts v.
func Iterable(v any) bool {
	_, isIterator := v.(*Iterator)
	_, sized := Size(v)
	return isIterator || sized
}

// Items returns what iterating over v yields. The caller must not change the slice.
func Items(v any) []any {
	switch v := v.(type) {
	case *List:
		return slices.Clip(v.Items)
	case Tuple:
		return v
	case Group:
		return []any{v.Key, v.Members}
	case *Dict:
		return (&View{v, "keys"}).items()
	case *Set:
		return Items(&v.members)
	case *View:
		return v.items()
	case *Iterator:
		rest := v.rest
		v.rest = nil
		return rest
	case string, Markup:
		CheckItems(Len(v))
		return Strings(strings.Split(Text(v), "")).Items
	}
	if !Iterable(v) {
		Raise("'%s' object is not iterable", TypeName(v))
	}
	CheckItems(Len(v))
	items := make([]any, Len(v))
	for i := range items {
		items[i] = nth(v, i)
	}
	return items
}

// nth returns an item of a sequence by an index within it.
func nth(sequence any, i int) any {
	switch s := sequence.(type) {
	case Bytes:
		return int64(s[i])
	case Range:
		return s.Start + int64(i)*s.Step
	case string, Markup:
		if text := Text(s); isASCII(text) {
			return text[i : i+1]
		}
		return string([]rune(Text(s))[i])
	}
	return Items(sequence)[i]
}

func isASCII(s string) bool { return utf8.RuneCountInString(s) == len(s) }

// IsSequence reports whether v has items by position.
func IsSequence(v any) bool {
	switch v.(type) {
	case string, Markup, Bytes, *List, Tuple, Group, Range:
		return true
	}
	return false
}

// Slice is v[start:stop:step]; a bound may be nil.
func Slice(v, start, stop, step any) any {
	if !IsSequence(v) {
		Defined(v)
		Raise("'%s' object cannot be sliced", TypeName(v))
	}
	indexes := sliceIndexes(Len(v), start, stop, step)
	switch v := v.(type) {
	case string:
		if isASCII(v) {
			return string(pick([]byte(v), indexes))
		}
		return string(pick([]rune(v), indexes))
	case Markup:
		return Markup(Text(Slice(string(v), start, stop, step)))
	case Bytes:
		return Bytes(pick([]byte(v), indexes))
	case *List:
		return NewList(pick(v.Items, indexes))
	case Range:
		return Range{v.Start + indexes.Start*v.Step, v.Start + indexes.Stop*v.Step, v.Step * indexes.Step}
	}
	return Tuple(pick(Items(v), indexes))
}

func pick[T any](items []T, indexes Range) []T {
	count := indexes.Len()
	if indexes.Step == 1 && count > 0 {
		return slices.Clone(items[indexes.Start:indexes.Stop])
	}
	CheckItems(count)
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[indexes.Start+int64(i)*indexes.Step]
	}
	return picked
}

func sliceIndexes(size int, start, stop, step any) Range {
	r := Range{Stop: int64(size), Step: 1}
	if step != nil {
		if r.Step = sliceBound(step); r.Step == 0 {
			Raise("slice step cannot be zero")
		}
	}
	low, high := r.Start, r.Stop
	if r.Step < 0 {
		low, high = -1, high-1
		r.Start, r.Stop = high, low
	}
	clamp := func(bound any, index *int64) {
		if bound == nil {
			return
		}
		if *index = sliceBound(bound); *index < 0 {
			*index += int64(size)
		}
		*index = max(low, min(high, *index))
	}
	clamp(start, &r.Start)
	clamp(stop, &r.Stop)
	return r
}

func sliceBound(v any) int64 {
	const beyondAnySize = 1 << 31
	if huge, ok := v.(*big.Int); ok {
		return int64(huge.Sign()) * beyondAnySize
	}
	return max(-beyondAnySize, min(beyondAnySize, int64(Int(v))))
}

// Contains is `item in container`.
func Contains(container, item any) bool {
	switch c := container.(type) {
	case string, Markup:
		text, ok := AsText(item)
		if !ok {
			Defined(item)
			Raise("'in <string>' requires string as left operand, not %s", TypeName(item))
		}
		return strings.Contains(Text(c), text)
	case Bytes:
		if part, ok := item.(Bytes); ok {
			return strings.Contains(string(c), string(part))
		}
	case *Dict:
		return c.Has(item)
	case *Set:
		return c.members.Has(item)
	case *View:
		if c.part == "keys" {
			return c.dict.Has(item)
		}
	case Container:
		return c.Contains(item)
	}
	if !Iterable(container) {
		Raise("argument of type '%s' is not iterable", TypeName(container))
	}
	return IndexOf(Items(container), item) >= 0
}

// IndexOf finds the first equal item, or returns -1.
func IndexOf(items []any, item any) int {
	return slices.IndexFunc(items, func(member any) bool { return Equal(member, item) })
}

// Sort returns the items in the order of their keys, stably, as Python's sorted does. key may be nil.
func Sort(items []any, key func(any) any, reverse bool) []any {
	pairs := make([][2]any, len(items))
	for i, item := range items {
		pairs[i] = [2]any{item, item}
		if key != nil {
			pairs[i][0] = key(item)
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]any) int {
		if reverse {
			a, b = b, a
		}
		if Ordered("<", a[0], b[0]) { // A stable sort only asks what is less.
			return -1
		}
		return 0
	})
	sorted := make([]any, len(items))
	for i, pair := range pairs {
		sorted[i] = pair[1]
	}
	return sorted
}
