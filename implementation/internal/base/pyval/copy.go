package pyval

import "github.com/saltsim/saltsim/implementation/value"

// ListIdentity tells one list from an equal one, as Python's id does. It is zero for a list without storage.
type ListIdentity struct {
	first  *any
	length int
}

// IdentityOf returns a list's identity, if it has one. Those of NewList always do.
func IdentityOf(list []any) (ListIdentity, bool) {
	if cap(list) == 0 {
		return ListIdentity{}, false
	}
	return ListIdentity{&list[:1][0], len(list)}, true
}

// NewList returns a list of n items that has an identity even when it is empty.
func NewList(n int) []any { return make([]any, n, max(n, 1)) }

// DeepCopy is Python's copy.deepcopy: unlike value.Clone, what v holds twice the copy holds twice too.
func DeepCopy[T any](v T) T {
	copied, _ := new(copier).copy(v).(T)
	return copied
}

type copier struct{ done map[any]any }

func (c *copier) remember(identity, copied any) {
	if c.done == nil {
		c.done = map[any]any{}
	}
	c.done[identity] = copied
}

func (c *copier) copy(v any) any {
	switch v := v.(type) {
	case *value.Map:
		if known, ok := c.done[v]; ok {
			return known
		}
		m := value.NewMap()
		if v.IsPlain() {
			m.MarkPlain()
		}
		for key, item := range v.All() {
			m.Set(key, c.copy(item))
		}
		c.remember(v, m)
		return m
	case []any:
		identity, identified := IdentityOf(v)
		if known, ok := c.done[identity]; ok {
			return known
		}
		list := NewList(len(v))
		for i, item := range v {
			list[i] = c.copy(item)
		}
		if identified {
			c.remember(identity, list)
		}
		return list
	}
	return value.Clone(v)
}

// CloneTo copies v so that nothing in its first levels is shared. Each value at that depth is a DeepCopy.
func CloneTo(v any, depth int) any {
	if depth == 0 {
		return DeepCopy(v)
	}
	switch v := v.(type) {
	case *value.Map:
		m := value.NewMap()
		for key, item := range v.All() {
			m.Set(key, CloneTo(item, depth-1))
		}
		return m
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = CloneTo(item, depth-1)
		}
		return list
	}
	return value.Clone(v)
}

// MarkPlain marks every map in v as a plain dict, and returns v.
func MarkPlain[T any](v T) T {
	switch v := any(v).(type) {
	case *value.Map:
		if v != nil {
			v.MarkPlain()
		}
		for _, item := range v.All() {
			MarkPlain(item)
		}
	case []any:
		for _, item := range v {
			MarkPlain(item)
		}
	}
	return v
}
