package object

import "slices"

// Each ...Method function returns a method bound to its receiver, or nil if there is none of that name.

func dictMethod(d *Dict, name string) func(*Call) any {
	switch name {
	case "get":
		return func(c *Call) any {
			found, ok := d.Get(c.Arg("key"))
			if fallback := c.ArgOr("default", nil); !ok {
				return fallback
			}
			return found
		}
	case "keys", "values", "items":
		return func(*Call) any { return &View{d, name} }
	case "update":
		return func(c *Call) any {
			d.UpdateFrom(c)
			return nil
		}
	case "setdefault":
		return func(c *Call) any {
			key, fallback := c.Arg("key"), c.ArgOr("default", nil)
			if found, ok := d.Get(key); ok {
				return found
			}
			d.Set(key, fallback)
			return fallback
		}
	case "pop":
		return func(c *Call) any {
			key := c.Arg("key")
			fallback, hasFallback := c.Take("default")
			if found, ok := d.Pop(key); ok {
				return found
			} else if !hasFallback {
				Raise("KeyError: %s", Repr(key))
			}
			return fallback
		}
	case "popitem":
		return func(*Call) any {
			d.fill()
			if d.Len() == 0 {
				Raise("popitem(): dictionary is empty")
			}
			last := d.entries[d.Len()-1]
			d.Pop(last.key)
			return Tuple{last.key, last.value}
		}
	case "copy":
		return func(*Call) any { return d.Copy() }
	case "clear":
		return func(*Call) any {
			d.Clear()
			return nil
		}
	case "fromkeys":
		return func(c *Call) any {
			keys, item, result := Items(c.Arg("iterable")), c.ArgOr("value", nil), &Dict{}
			for _, key := range keys {
				result.Set(key, item)
			}
			return result
		}
	}
	return nil
}

// UpdateFrom takes the arguments of dict() or update(): at most one dict or sequence of pairs, and keywords.
func (d *Dict) UpdateFrom(c *Call) {
	if len(c.Positional) > 0 {
		d.Update(c.Positional[0])
		c.Positional = c.Positional[1:]
	}
	d.Update(c.Kwargs())
}

func listMethod(l *List, name string) func(*Call) any {
	switch name {
	case "append", "extend", "insert", "remove", "reverse", "sort", "clear":
		return func(c *Call) any {
			l.change(name, c)
			return nil
		}
	case "pop":
		return func(c *Call) any {
			index := c.IntOr("index", -1)
			popped, ok := item(l, int64(index))
			if !ok {
				Raise("pop index out of range")
			}
			l.heap.touch()
			index = (index + len(l.Items)) % len(l.Items)
			l.Items = slices.Delete(l.Items, index, index+1)
			return popped
		}
	case "copy":
		return func(*Call) any { return NewList(slices.Clone(l.Items)) }
	}
	return sequenceMethod(l, name)
}

func (l *List) change(method string, c *Call) {
	l.heap.touch()
	switch method {
	case "append":
		l.Append(c.Arg("object"))
	case "extend":
		l.Append(Items(c.Arg("iterable"))...)
	case "insert":
		CheckItems(len(l.Items) + 1)
		index := sliceIndexes(len(l.Items), sliceBound(c.Arg("index")), nil, nil).Start
		l.Items = slices.Insert(l.Items, int(index), c.Arg("object"))
	case "remove":
		index := IndexOf(l.Items, c.Arg("value"))
		if index < 0 {
			Raise("list.remove(x): x not in list")
		}
		l.Items = slices.Delete(l.Items, index, index+1)
	case "reverse":
		slices.Reverse(l.Items)
	case "sort":
		var key func(any) any
		if callee, _ := c.Keyword("key"); callee != nil {
			key = func(item any) any { return c.With("key", item).Invoke(callee) }
		}
		reverse, _ := c.Keyword("reverse")
		l.Items = Sort(l.Items, key, Truth(reverse))
	case "clear":
		l.Items = nil
	}
}

func sequenceMethod(sequence any, name string) func(*Call) any {
	switch name {
	case "count":
		return func(c *Call) any {
			wanted, count := c.Arg("value"), int64(0)
			for _, item := range Items(sequence) {
				if Equal(item, wanted) {
					count++
				}
			}
			return count
		}
	case "index":
		return func(c *Call) any {
			wanted, items := c.Arg("value"), Items(sequence)
			within := sliceIndexes(len(items), c.ArgOr("start", nil), c.ArgOr("stop", nil), nil)
			index := IndexOf(pick(items, within), wanted)
			if index < 0 {
				Raise("%s is not in %s", Repr(wanted), TypeName(sequence))
			}
			return within.Start + int64(index)
		}
	}
	return nil
}

func setMethod(s *Set, name string) func(*Call) any {
	switch name {
	case "union", "intersection", "difference", "symmetric_difference":
		return func(c *Call) any { return setOperation(name, Items(s), c.Arg("other")) }
	case "issubset":
		return func(c *Call) any { return subset(s, NewSet(Items(c.Arg("other")))) }
	case "issuperset":
		return func(c *Call) any { return subset(c.Arg("other"), s) }
	case "add":
		return func(c *Call) any {
			s.members.Set(c.Arg("element"), nil)
			return nil
		}
	case "discard":
		return func(c *Call) any {
			s.members.Pop(c.Arg("element"))
			return nil
		}
	}
	return nil
}

func setOperation(name string, items []any, other any) *Set {
	left, right := NewSet(items), NewSet(Items(other))
	return NewSet(slices.DeleteFunc(slices.Concat(items, Items(right)), func(item any) bool {
		inLeft, inRight := left.members.Has(item), right.members.Has(item)
		return name == "intersection" && inLeft != inRight || name == "difference" && inRight ||
			name == "symmetric_difference" && inLeft == inRight
	}))
}
