package object

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// FromSalt brings a Salt value into a template. Maps are copied as the template looks into them, so v must not
// change during the render, and the template cannot change it. ordered marks its maps as OrderedDicts.
func FromSalt(v any, ordered bool) any { return (*Heap)(nil).From(v, ordered) }

// Exporter turns template values into Salt values that share nothing with grains or pillar. The zero value raises
// for what Salt has no value for.
type Exporter struct {
	// Sorted sorts the keys of each dict that is not Ordered, if they have an order.
	Sorted bool
	// Foreign, if set, supplies a value for something like a function or an undefined variable.
	Foreign func(v any) any

	weight int // of all that was exported, with shared parts counted each time
	dicts  map[*Dict]exported
	maps   map[*value.Map]*Dict
	order  []*Dict
	slices map[*List]exported
	lists  map[pyval.ListIdentity]*List
}

type exported struct {
	m      *value.Map
	items  []any
	weight int
}

// Share makes a dict or list that appears twice become one map or slice.
func (e *Exporter) Share() {
	e.dicts, e.maps = map[*Dict]exported{}, map[*value.Map]*Dict{}
	e.slices, e.lists = map[*List]exported{}, map[pyval.ListIdentity]*List{}
}

// Export converts one value.
func (e *Exporter) Export(v any) any { return e.export(v, 0) }

func (e *Exporter) charge(weight int) {
	e.weight += weight
	CheckItems(e.weight)
}

func (e *Exporter) export(v any, depth int) any {
	checkDepth(depth)
	e.charge(1)
	switch v := plain(v).(type) {
	case nil, bool, int64, float64, time.Time:
		return v
	case string:
		e.charge(len(v) / 32)
		return v
	case Bytes:
		e.charge(len(v) / 32)
		return []byte(v)
	case *big.Int:
		if v.IsUint64() {
			return v.Uint64()
		}
		return v.String()
	case *Dict:
		return e.dict(v, depth)
	case *List, Tuple, *Set, *View, Range:
		return e.sequence(v, depth)
	}
	if e.Foreign != nil {
		return e.Foreign(v)
	}
	Defined(v)
	panic(Errorf("an object of type '%s' cannot be serialized", TypeName(v)))
}

func (e *Exporter) sequence(v any, depth int) []any {
	list, isList := v.(*List)
	if known, ok := e.slices[list]; ok {
		e.charge(known.weight)
		return known.items
	}
	before, items := e.weight, pyval.NewList(Len(v))
	for i, item := range Items(v) {
		items[i] = e.export(item, depth+1)
	}
	if isList && e.slices != nil {
		identity, _ := pyval.IdentityOf(items)
		e.slices[list], e.lists[identity] = exported{items: items, weight: e.weight - before}, list
	}
	return items
}

func (e *Exporter) dict(d *Dict, depth int) *value.Map {
	if known, ok := e.dicts[d]; ok {
		e.charge(known.weight)
		return known.m
	}
	before, m, pairs := e.weight, value.NewMap(), d.Pairs()
	if e.Sorted && !d.Ordered {
		pairs = sortedIfPossible(pairs)
	}
	for _, pair := range pairs {
		key := pair.(Tuple)[0]
		if _, ok := key.(Tuple); ok {
			Raise("a tuple cannot be a key outside a template")
		}
		m.Set(e.export(key, depth), e.export(pair.(Tuple)[1], depth+1))
	}
	if e.dicts != nil {
		e.dicts[d], e.maps[m] = exported{m: m, weight: e.weight - before}, d
		e.order = append(e.order, d)
	}
	return m
}

func sortedIfPossible(pairs []any) []any {
	for _, pair := range pairs {
		key, first := pair.(Tuple)[0], pairs[0].(Tuple)[0]
		if key == nil || TypeName(key) != TypeName(first) && (!IsNumber(key) || !IsNumber(first)) {
			return pairs
		}
	}
	return Sort(pairs, func(pair any) any { return pair.(Tuple)[0] }, false)
}

// Bridge carries the arguments of one call out to a Salt function, and brings back its result together with what it
// changed in them. So a function that merges into its argument, or returns a part of it, works as it does in Python.
type Bridge struct {
	Exporter
	// Lender is the heap of what the function may return parts of, such as pillar. If nil, the result is its own.
	Lender    *Heap
	undefined map[string]*Undefined
	// byFirstKey finds the dicts that a new map may be a copy of.
	byFirstKey map[any]*Dict
}

// NewBridge returns a bridge for one call.
func NewBridge() *Bridge {
	b := &Bridge{}
	b.Share()
	b.Foreign = b.placeholder
	return b
}

// placeholder lets an undefined value travel through a function that does not use it, such as the branch of a
// lookup table that is not taken.
func (b *Bridge) placeholder(v any) any {
	switch v := v.(type) {
	case *Undefined:
		if b.undefined == nil {
			b.undefined = map[string]*Undefined{}
		}
		name := "\x00undefined " + strconv.Itoa(len(b.undefined))
		b.undefined[name] = v
		return name
	case *Iterator:
		return b.Export(Tuple(Items(v)))
	}
	panic(Errorf("an object of type '%s' cannot be passed to a Salt function", TypeName(v)))
}

// Return copies the function's changes into the template's dicts, and converts its result.
func (b *Bridge) Return(result any, ordered bool) any {
	if b.Lender == nil {
		b.Lender = &Heap{}
		if len(b.maps)+len(b.lists) == 0 {
			result = pyval.DeepCopy(result) // it is read lazily, and the function may still hold it
		}
	}
	if len(b.maps)+len(b.lists)+len(b.undefined) == 0 {
		return b.Lender.From(result, ordered)
	}
	b.byFirstKey = map[any]*Dict{}
	for _, d := range b.order {
		if d.Len() > 0 && b.byFirstKey[d.entries[0].hash] == nil {
			b.byFirstKey[d.entries[0].hash] = d
		}
	}
	for m, d := range b.maps {
		b.refill(d, m, ordered, 0)
	}
	return b.restore(result, ordered, 0)
}

func (b *Bridge) refill(d *Dict, m *value.Map, ordered bool, depth int) *Dict {
	now := &Dict{}
	for key, item := range m.All() {
		key = b.restore(key, false, depth)
		// What Salt has no type for, such as a tuple, stays as it was unless the function replaced it.
		if before, ok := d.Get(key); ok && isLossy(before) && Equal(b.restore(b.Export(before), false, depth), b.restore(item, false, depth)) {
			now.Set(key, before)
		} else {
			now.Set(key, b.restore(item, ordered, depth+1))
		}
	}
	if !slices.EqualFunc(d.entries, now.entries, sameEntry) {
		d.heap.touch()
		d.entries, d.index = now.entries, now.index
	}
	return d
}

func sameEntry(a, b entry) bool {
	if isLossy(a.value) || isLossy(b.value) {
		return a.hash == b.hash && Equal(a.value, b.value)
	}
	return a.hash == b.hash && a.value == b.value
}

// isOrdered guesses whether Salt would have an OrderedDict for a map that the function made. Merges copy a dict,
// keeping its type, and add keys at the end; so the earliest argument that starts with the same key is its origin.
func (b *Bridge) isOrdered(m *value.Map, otherwise bool) bool {
	for key := range m.All() {
		if origin := b.byFirstKey[hashOf(FromSalt(key, false))]; origin != nil {
			return origin.Ordered
		}
		break
	}
	return otherwise
}

func isLossy(v any) bool {
	switch v.(type) {
	case Tuple, *Set, Range, *big.Int:
		return true
	}
	return false
}

func (b *Bridge) restore(v any, ordered bool, depth int) any {
	checkDepth(depth)
	switch v := v.(type) {
	case string:
		if undefined, ok := b.undefined[v]; ok {
			return undefined
		}
	case *value.Map:
		if d, ok := b.maps[v]; ok {
			return d
		}
		if d := b.Lender.dict(v); d != nil {
			return d
		}
		return b.Lender.keepDict(v, b.refill(&Dict{Ordered: b.isOrdered(v, ordered) && !v.IsPlain()}, v, ordered, depth))
	case []any:
		identity, _ := pyval.IdentityOf(v)
		if list := cmp.Or(b.lists[identity], b.Lender.list(v)); list != nil {
			return list
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = b.restore(item, ordered, depth+1)
		}
		return b.Lender.keepList(v, NewList(items))
	}
	return FromSalt(v, ordered)
}
