package value

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// Marshaler is a type that converts itself to a value.
type Marshaler interface {
	MarshalValue() any
}

// From converts Go data to a value. A struct becomes a Map of its fields tagged `salt:"name"` or
// `salt:"name,omitempty"`, followed by the entries of a *Map field tagged `salt:",rest"`. A Go map becomes a Map
// with sorted keys. Nil slices and maps become empty ones, as Salt expects; a nil pointer becomes nil.
// What is a value already is returned without copying.
func From(v any) any {
	switch x := v.(type) {
	case nil, bool, int64, float64, string, []byte, time.Time, Constant:
		return v
	case int:
		return int64(x)
	case *Map:
		if x == nil {
			return &Map{}
		}
		return v
	case []any:
		if x != nil && !slices.ContainsFunc(x, needsConversion) {
			return v
		}
	}
	return fromReflected(reflect.ValueOf(v))
}

func needsConversion(v any) bool {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, []byte, time.Time, Constant:
		return false
	case *Map:
		return v == nil
	case []any:
		return slices.ContainsFunc(v, needsConversion)
	}
	return true
}

func fromReflected(v reflect.Value) any {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if m, ok := v.Interface().(Marshaler); ok {
		return From(m.MarshalValue())
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return fromUnsigned(v.Uint())
	case v.CanFloat():
		return v.Float()
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Pointer:
		return From(v.Elem().Interface())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return v.Bytes()
	case kind == reflect.Slice, kind == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = From(v.Index(i).Interface())
		}
		return list
	case kind == reflect.Map:
		return fromGoMap(v)
	case kind == reflect.Struct:
		return fromStruct(v)
	}
	return v.Interface() // Pack names the type in its error.
}

func fromUnsigned(n uint64) any {
	if n <= math.MaxInt64 {
		return int64(n)
	}
	return n
}

func fromGoMap(v reflect.Value) *Map {
	entries := make([]entry, 0, v.Len())
	for key, item := range v.Seq2() {
		entries = append(entries, entry{From(key.Interface()), From(item.Interface())})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(sortText(a.key), sortText(b.key)) })
	m := &Map{entries: entries}
	if len(entries) >= indexFrom {
		m.reindex()
	}
	return m
}

func sortText(key any) string {
	if text, ok := key.(string); ok {
		return text
	}
	return fmt.Sprintf("%20v", key)
}

func fromStruct(v reflect.Value) *Map {
	fields := fieldsOf(v.Type())
	m := &Map{entries: make([]entry, 0, len(fields))}
	var rest *Map
	for _, f := range fields {
		item := v.FieldByIndex(f.path)
		switch {
		case f.rest:
			rest = item.Interface().(*Map)
		case !f.omitEmpty || !isEmpty(item):
			m.Set(f.key, From(item.Interface()))
		}
	}
	for key, item := range rest.All() {
		if !m.Has(key) {
			m.Set(key, item)
		}
	}
	return m
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
