package value

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// indexFrom is the size at which a hash index beats scanning. Most of Salt's maps are smaller.
const indexFrom = 16

// Map is a mapping that keeps its keys in insertion order, as Python's dict does. Keys are scalar values.
// The zero Map is empty and ready to use, and a nil *Map reads as empty. Concurrent reads are safe.
type Map struct {
	entries []entry
	index   map[any]int
	plain   bool
}

type entry struct{ key, value any }

// NewMap builds a Map from alternating keys and values, converting each with [From].
func NewMap(pairs ...any) *Map {
	if len(pairs)%2 != 0 {
		panic("value.NewMap: a key has no value")
	}
	m := &Map{entries: make([]entry, 0, len(pairs)/2)}
	for i := 0; i < len(pairs); i += 2 {
		m.Set(pairs[i], From(pairs[i+1]))
	}
	return m
}

// Len returns the number of keys.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// Get returns the value under key and whether the key is present.
func (m *Map) Get(key any) (any, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].value, true
	}
	return nil, false
}

// At returns the value under key, or nil.
func (m *Map) At(key any) any {
	v, _ := m.Get(key)
	return v
}

// Has reports whether key is present.
func (m *Map) Has(key any) bool { return m.find(key) >= 0 }

// Set stores v under key. A key that is present keeps its place. An int is stored as an int64; anything else is
// stored as given, so pass other Go types through [From] first.
func (m *Map) Set(key, v any) {
	if n, ok := v.(int); ok {
		v = int64(n)
	}
	if i := m.find(key); i >= 0 {
		m.entries[i].value = v
		return
	}
	if n, ok := key.(int); ok {
		key = int64(n)
	}
	m.entries = append(m.entries, entry{key, v})
	if m.index != nil {
		m.index[identity(key)] = len(m.entries) - 1
	} else if len(m.entries) >= indexFrom {
		m.reindex()
	}
}

// Delete removes key and reports whether it was present.
func (m *Map) Delete(key any) bool {
	i := m.find(key)
	if i < 0 {
		return false
	}
	if m.index != nil {
		delete(m.index, identity(key))
		for j, e := range m.entries[i+1:] {
			m.index[identity(e.key)] = i + j
		}
	}
	m.entries = slices.Delete(m.entries, i, i+1)
	return true
}

// Keys returns the keys in order.
func (m *Map) Keys() []any {
	keys := make([]any, 0, m.Len())
	for key := range m.All() {
		keys = append(keys, key)
	}
	return keys
}

// All iterates over keys and values in order. To delete while iterating, range over [Map.Keys] instead.
func (m *Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.entries[i].key, m.entries[i].value) {
				return
			}
		}
	}
}

// Clone returns a deep copy. The clone of a nil Map is an empty Map.
func (m *Map) Clone() *Map {
	clone := &Map{entries: make([]entry, 0, m.Len()), plain: m.IsPlain()}
	for key, v := range m.All() {
		clone.entries = append(clone.entries, entry{key, Clone(v)})
	}
	if clone.Len() >= indexFrom {
		clone.reindex()
	}
	return clone
}

// MarkPlain notes that Salt would hold the Map in a plain dict, whose keys it sorts when it writes YAML, even where
// the maps around it are OrderedDicts. Clone keeps the mark, and no encoding does.
func (m *Map) MarkPlain() { m.plain = true }

// IsPlain reports whether [Map.MarkPlain] was called.
func (m *Map) IsPlain() bool { return m != nil && m.plain }

// String renders the Map as JSON, for logs and test failures.
func (m *Map) String() string {
	text, err := m.MarshalJSON()
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return string(text)
}

func (m *Map) find(key any) int {
	if m == nil {
		return -1
	}
	id := identity(key)
	if m.index != nil {
		if i, ok := m.index[id]; ok {
			return i
		}
		return -1
	}
	if text, ok := id.(string); ok {
		return slices.IndexFunc(m.entries, func(e entry) bool {
			other, ok := e.key.(string)
			return ok && other == text
		})
	}
	return slices.IndexFunc(m.entries, func(e entry) bool { return identity(e.key) == id })
}

func (m *Map) reindex() {
	m.index = make(map[any]int, len(m.entries))
	for i, e := range m.entries {
		m.index[identity(e.key)] = i
	}
}

type (
	bytesKey    string
	compoundKey string
)

// identity returns a comparable stand-in for key. As in Python, 1, 1.0 and true are one key.
func identity(key any) any {
	switch k := key.(type) {
	case string, int64, uint64, nil:
		return key
	case int:
		return int64(k)
	case bool:
		if k {
			return int64(1)
		}
		return int64(0)
	case float64:
		if k == math.Trunc(k) && math.Abs(k) < 1<<63 {
			return int64(k)
		}
		return key
	case []byte:
		return bytesKey(k)
	case time.Time:
		return k.UTC()
	}
	return compoundKey(fmt.Sprintf("%T %q", key, key))
}
