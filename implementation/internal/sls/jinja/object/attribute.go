package object

import (
	"fmt"
	"math/big"
	"time"
)

// Attr is v.name in a template: the attribute, or else the item, or else undefined.
func Attr(v any, name string) any {
	if found, ok := OwnAttr(v, name); ok {
		return found
	}
	if found, ok := item(v, name); ok {
		return found
	}
	return Missing(v, name)
}

// Item is v[key] in a template: the item, or else the attribute, or else undefined.
func Item(v, key any) any {
	if found, ok := item(v, key); ok {
		return found
	}
	if name, ok := AsText(key); ok {
		if found, ok := OwnAttr(v, name); ok {
			return found
		}
	}
	return Missing(v, key)
}

// Missing is the undefined value for a key that v lacks.
func Missing(v, key any) *Undefined {
	owner := TypeName(v) + " object"
	if v == nil {
		owner = "None"
	}
	if _, ok := AsText(key); ok {
		return &Undefined{Message: fmt.Sprintf("'%s' has no attribute %s", owner, Repr(key))}
	}
	return &Undefined{Message: fmt.Sprintf("%s has no element %s", owner, Repr(key))}
}

func item(v, key any) (any, bool) {
	Defined(v)
	if dict, ok := v.(*Dict); ok && Hashable(key) {
		return dict.Get(key)
	}
	index, ok := smallInt(key)
	if !ok || !IsSequence(v) {
		return nil, false
	}
	size := int64(Len(v))
	if index < -size || index >= size {
		return nil, false
	}
	return nth(v, int((index+size)%size)), true
}

// OwnAttr is Python's getattr: a method or attribute, never an item.
func OwnAttr(v any, name string) (any, bool) {
	var method func(*Call) any
	switch v := v.(type) {
	case *Dict:
		method = dictMethod(v, name)
	case string, Markup:
		method = stringMethod(Text(v), name)
	case *List:
		method = listMethod(v, name)
	case Tuple, Range:
		method = sequenceMethod(v, name)
	case *Set:
		method = setMethod(v, name)
	case Bytes:
		method = bytesMethod(v, name)
	case bool, int64, *big.Int, float64:
		return numberAttr(v, name)
	case time.Time:
		return timeAttr(v, name)
	case Object:
		return v.Attr(name)
	case *Undefined:
		panic(v.Failure())
	}
	if method == nil {
		return nil, false
	}
	return &Func{Name: name, Run: method}, true
}

func numberAttr(v any, name string) (any, bool) {
	n, isInteger := AsInteger(v)
	switch {
	case name == "real":
		return Positive(v), true
	case name == "bit_length" && isInteger:
		return &Func{name, func(*Call) any { return int64(n.BitLen()) }}, true
	case name == "is_integer" && !isInteger:
		return &Func{name, func(*Call) any { return Float(arithmetic("%", v, 1.0)) == 0 }}, true
	}
	return nil, false
}

func timeAttr(t time.Time, name string) (any, bool) {
	switch name {
	case "strftime":
		return &Func{name, func(c *Call) any { return Strftime(t, c.Text("format")) }}, true
	case "isoformat":
		return &Func{name, func(*Call) any { return Replace(Str(t), " ", "T", 1) }}, true
	}
	field, ok := map[string]int{
		"year": t.Year(), "month": int(t.Month()), "day": t.Day(), "hour": t.Hour(), "minute": t.Minute(),
		"second": t.Second(), "microsecond": t.Nanosecond() / 1000,
	}[name]
	return int64(field), ok
}
