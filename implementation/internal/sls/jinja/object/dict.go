package object

import (
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// indexThreshold is the size above which a hash lookup beats a scan.
const indexThreshold = 8

// Dict is Python's dict. The zero value is empty and ready.
type Dict struct {
	// Ordered marks an OrderedDict, whose keys Salt does not sort when it writes YAML.
	Ordered bool

	entries []entry
	index   map[any]int
	// source is the Salt map that this dict is yet to be filled from. A template pays only for the parts of grains
	// and pillar that it looks at, and never changes the originals.
	source       *value.Map
	orderedBelow bool // whether the maps in source are OrderedDicts
	heap         *Heap
}

type entry struct{ hash, key, value any }

// NewDict returns a dict of alternating keys and values.
func NewDict(pairs ...any) *Dict {
	d := &Dict{}
	for pair := range slices.Chunk(pairs, 2) {
		d.Set(pair[0], pair[1])
	}
	return d
}

func (d *Dict) fill() {
	if d.source == nil {
		return
	}
	d.entries = make([]entry, 0, d.source.Len())
	for key, item := range d.source.All() {
		key = FromSalt(key, false)
		d.entries = append(d.entries, entry{hashOf(key), key, d.heap.From(item, d.orderedBelow)})
	}
	d.source = nil
}

func (d *Dict) find(hash any) int {
	d.fill()
	if len(d.entries) <= indexThreshold {
		return slices.IndexFunc(d.entries, func(e entry) bool { return e.hash == hash })
	}
	if d.index == nil {
		d.index = make(map[any]int, len(d.entries))
		for i, e := range d.entries {
			d.index[e.hash] = i
		}
	}
	if i, ok := d.index[hash]; ok {
		return i
	}
	return -1
}

// Len is the number of keys.
func (d *Dict) Len() int {
	if d.source != nil {
		return d.source.Len()
	}
	return len(d.entries)
}

// Get looks a key up. It raises for a key that cannot be hashed.
func (d *Dict) Get(key any) (any, bool) {
	if i := d.find(hashOf(key)); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

// Has reports whether the key is there.
func (d *Dict) Has(key any) bool { return d.find(hashOf(key)) >= 0 }

// Set adds a key at the end, or replaces its value in place.
func (d *Dict) Set(key, v any) {
	hash := hashOf(key)
	d.heap.touch()
	if i := d.find(hash); i >= 0 {
		d.entries[i].value = v
		return
	}
	CheckItems(len(d.entries) + 1)
	if d.index != nil {
		d.index[hash] = len(d.entries)
	}
	d.entries = append(d.entries, entry{hash, key, v})
}

// Pop removes a key and returns its value.
func (d *Dict) Pop(key any) (any, bool) {
	i := d.find(hashOf(key))
	if i < 0 {
		return nil, false
	}
	d.heap.touch()
	v := d.entries[i].value
	d.entries, d.index = slices.Concat(d.entries[:i], d.entries[i+1:]), nil
	return v, true
}

// Clear removes every key.
func (d *Dict) Clear() {
	d.heap.touch()
	*d = Dict{Ordered: d.Ordered, heap: d.heap}
}

// All yields the keys that are there now, with their values.
func (d *Dict) All() iter.Seq2[any, any] {
	d.fill()
	entries := d.entries
	return func(yield func(any, any) bool) {
		for _, e := range entries {
			if !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Copy returns a shallow copy.
func (d *Dict) Copy() *Dict {
	d.fill()
	return &Dict{Ordered: d.Ordered, entries: slices.Clone(d.entries)}
}

// Update adds the keys of another dict, or a sequence of pairs.
func (d *Dict) Update(other any) {
	if source, ok := other.(*Dict); ok {
		for key, item := range source.All() {
			d.Set(key, item)
		}
		return
	}
	for i, item := range Items(other) {
		pair := Items(item)
		if len(pair) != 2 {
			Raise("dictionary update sequence element #%d has length %d; 2 is required", i, len(pair))
		}
		d.Set(pair[0], pair[1])
	}
}

// compositeKey is the hash of a value that Go cannot compare as Python does.
type compositeKey string

// Hashable reports whether v can be a key.
func Hashable(v any) bool {
	switch v.(type) {
	case *List, *Dict, *Set, *View:
		return false
	}
	return true
}

// hashOf returns a comparable value that is the same for keys that Python holds equal, such as 1, 1.0 and True.
func hashOf(key any) any {
	switch k := key.(type) {
	case string, int64, nil:
	case Markup:
		return string(k)
	case bool:
		n, _ := smallInt(k)
		return n
	case float64:
		if k == math.Trunc(k) && !math.IsInf(k, 0) {
			return hashOf(Truncate(k))
		}
	case *big.Int:
		return compositeKey(k.String())
	case Tuple:
		var text strings.Builder
		writeTupleKey(&text, k, 0)
		return compositeKey(text.String())
	case *Undefined:
		k.failIfStrict()
	default:
		if !Hashable(key) {
			Raise("unhashable type: '%s'", TypeName(key))
		}
	}
	return key
}

func writeTupleKey(text *strings.Builder, tuple Tuple, depth int) {
	checkDepth(depth)
	CheckText(text.Len())
	text.WriteByte('(')
	for _, item := range tuple {
		if nested, ok := item.(Tuple); ok {
			writeTupleKey(text, nested, depth+1)
		} else if composite, ok := hashOf(item).(compositeKey); ok {
			text.WriteString(string(composite) + ",")
		} else {
			text.WriteString(strconv.Quote(Repr(hashOf(item))))
		}
	}
	text.WriteByte(')')
}

// View is what a dict's keys(), values() and items() return. It follows changes to the dict.
type View struct {
	dict *Dict
	part string
}

func (v *View) items() []any {
	items := make([]any, 0, v.dict.Len())
	for key, item := range v.dict.All() {
		switch v.part {
		case "keys":
			item = key
		case "items":
			item = Tuple{key, item}
		}
		items = append(items, item)
	}
	return items
}

// Pairs returns the dict's keys and values as tuples.
func (d *Dict) Pairs() []any { return (&View{d, "items"}).items() }

// Set is Python's set, except that it keeps the order of insertion.
type Set struct{ members Dict }

// NewSet returns the set of the items.
func NewSet(items []any) *Set {
	s := &Set{}
	for _, item := range items {
		s.members.Set(item, nil)
	}
	return s
}
