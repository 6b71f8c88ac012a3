package object

import (
	"math/big"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// A Heap gives each Salt map and list one template value, so that two ways to reach it see the same changes.
// The Salt values themselves never change: Snapshot makes new ones. The zero value is ready, and a nil Heap
// keeps no identities.
type Heap struct {
	dicts   map[*value.Map]*Dict
	lists   map[pyval.ListIdentity]*List
	changed bool
}

// Changed reports whether any of the heap's values has changed since the last Snapshot.
func (h *Heap) Changed() bool { return h.changed }

func (h *Heap) touch() {
	if h != nil {
		h.changed = true
	}
}

// From is FromSalt for a value of this heap.
func (h *Heap) From(v any, ordered bool) any {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, time.Time:
		return v
	case uint64:
		return Integer(new(big.Int).SetUint64(v))
	case []byte:
		return Bytes(v)
	case value.Constant:
		return Repr(v)
	case *value.Map:
		if known := h.dict(v); known != nil {
			return known
		}
		return h.keepDict(v, &Dict{source: v, Ordered: ordered && !v.IsPlain(), orderedBelow: ordered})
	case []any:
		if known := h.list(v); known != nil {
			return known
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = h.From(item, ordered)
		}
		return h.keepList(v, NewList(items))
	}
	return h.From(value.From(v), ordered)
}

func (h *Heap) dict(m *value.Map) *Dict {
	if h == nil {
		return nil
	}
	return h.dicts[m]
}

func (h *Heap) list(items []any) *List {
	identity, ok := pyval.IdentityOf(items)
	if h == nil || !ok {
		return nil
	}
	return h.lists[identity]
}

func (h *Heap) keepDict(m *value.Map, d *Dict) *Dict {
	if h != nil && m != nil {
		if h.dicts == nil {
			h.dicts = map[*value.Map]*Dict{}
		}
		h.dicts[m], d.heap = d, h
	}
	return d
}

func (h *Heap) keepList(items []any, l *List) *List {
	l.heap = h
	if identity, ok := pyval.IdentityOf(items); ok && h != nil {
		if h.lists == nil {
			h.lists = map[pyval.ListIdentity]*List{}
		}
		h.lists[identity] = l
	}
	return l
}

// Snapshot returns maps of the heap as the template has left them. From then on the results stand for the same
// template values, and whatever the template has put into them belongs to the heap.
func (h *Heap) Snapshot(roots ...*value.Map) []*value.Map {
	e := Exporter{Foreign: func(any) any { return nil }}
	e.Share()
	snapshots := make([]*value.Map, len(roots))
	for i, root := range roots {
		snapshots[i] = e.Export(h.From(root, false)).(*value.Map)
	}
	*h = Heap{}
	for m, d := range e.maps {
		h.keepDict(m, d)
		if !d.Ordered {
			m.MarkPlain()
		}
	}
	for l, known := range e.slices {
		h.keepList(known.items, l)
	}
	return snapshots
}
