package object

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Equal is a == b.
func Equal(a, b any) bool {
	if text, ok := a.(string); ok {
		if other, ok := b.(string); ok {
			return text == other
		}
	}
	var visited int
	return equal(a, b, 0, &visited)
}

// equal counts what it visits, because a few shared lists can stand for an astronomical tree.
func equal(a, b any, depth int, visited *int) bool {
	checkDepth(depth)
	*visited++
	CheckItems(*visited)
	a, b = plain(a), plain(b)
	if IsUndefined(a) || IsUndefined(b) {
		Size(a) // Raises unless lenient.
		Size(b)
		return IsUndefined(a) && IsUndefined(b)
	}
	same := func(x, y any) bool { return equal(x, y, depth+1, visited) }
	switch a := a.(type) {
	case *List:
		other, ok := b.(*List)
		return ok && (a == other || slices.EqualFunc(a.Items, other.Items, same))
	case Tuple:
		other, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, other, same)
	case Range:
		other, ok := b.(Range)
		return ok && slices.Equal(Items(a), Items(other))
	case *Dict:
		other, ok := b.(*Dict)
		return ok && (a == other || equalDicts(a, other, same))
	case *Set, *View:
		return isSetLike(a) && isSetLike(b) && Len(a) == Len(b) && subset(a, b)
	case time.Time:
		return pyval.Equal(a, b)
	}
	if IsNumber(a) {
		return IsNumber(b) && pyval.Equal(a, b)
	}
	return a == b
}

// plain drops the distinctions that comparisons ignore.
func plain(v any) any {
	switch v := v.(type) {
	case Markup:
		return string(v)
	case Group:
		return Tuple{v.Key, v.Members}
	}
	return v
}

func equalDicts(a, b *Dict, same func(x, y any) bool) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, item := range a.All() {
		if other, ok := b.Get(key); !ok || !same(item, other) {
			return false
		}
	}
	return true
}

func isSetLike(v any) bool {
	view, isView := v.(*View)
	_, isSet := v.(*Set)
	return isSet || isView && view.part != "values"
}

func subset(a, b any) bool {
	return !slices.ContainsFunc(Items(a), func(item any) bool { return !Contains(b, item) })
}

// Ordered applies one of <, <=, > and >=.
func Ordered(op string, a, b any) bool {
	Defined(a, b)
	a, b = plain(a), plain(b)
	var order int
	switch {
	case isNaN(a) && IsNumber(b), isNaN(b) && IsNumber(a):
		return false
	case isSetLike(a) && isSetLike(b):
		order = cmp.Compare(Len(a), Len(b))
		if op[0] == '<' && !subset(a, b) || op[0] == '>' && !subset(b, a) {
			return false
		}
	case TypeName(a) == TypeName(b) && (TypeName(a) == "list" || TypeName(a) == "tuple"):
		left, right := Items(a), Items(b)
		for i := range min(len(left), len(right)) {
			if !Equal(left[i], right[i]) {
				return Ordered(op, left[i], right[i])
			}
		}
		order = cmp.Compare(len(left), len(right))
	default:
		var err error
		if order, err = pyval.Compare(rawBytes(a), rawBytes(b)); err != nil {
			Raise("'%s' not supported between instances of '%s' and '%s'", op, TypeName(a), TypeName(b))
		}
	}
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2
}

func rawBytes(v any) any {
	if b, ok := v.(Bytes); ok {
		return []byte(b)
	}
	return v
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// Same is `a is b`. Equal numbers and strings of one type count as the same.
func Same(a, b any) bool {
	if tuple, ok := a.(Tuple); ok {
		other, ok := b.(Tuple)
		return ok && len(tuple) == len(other) && (len(tuple) == 0 || &tuple[0] == &other[0])
	}
	return a == b
}

// Relate applies a comparison, "in" or "not in".
func Relate(op string, a, b any) bool {
	switch op {
	case "==", "!=":
		return Equal(a, b) == (op == "==")
	case "in", "not in":
		return Contains(b, a) == (op == "in")
	}
	return Ordered(op, a, b)
}
