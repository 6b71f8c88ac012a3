package value

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// Unmarshaler is a type that fills itself from a value.
type Unmarshaler interface {
	UnmarshalValue(v any) error
}

var (
	mapType         = reflect.TypeFor[*Map]()
	timeType        = reflect.TypeFor[time.Time]()
	unmarshalerType = reflect.TypeFor[Unmarshaler]()
)

// Decode fills what target points to from v; it is the reverse of [From]. Keys that are absent, and nil values,
// leave their field as it was, so defaults can be set beforehand. Keys that no field names are ignored, or kept in
// the `rest` field. Text and bytes convert to each other, since Salt's network format does not tell them apart.
// An error names the key at fault.
func Decode(v, target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("cannot decode into a %T: a pointer is needed", target)
	}
	return decode(v, pointer.Elem())
}

func decode(v any, into reflect.Value) error {
	t := into.Type()
	if t.PkgPath() != "" && reflect.PointerTo(t).Implements(unmarshalerType) {
		return into.Addr().Interface().(Unmarshaler).UnmarshalValue(v)
	}
	if v == nil {
		return nil
	}
	if given := reflect.ValueOf(v); given.Type().AssignableTo(t) {
		into.Set(given)
		return nil
	}
	switch kind := t.Kind(); {
	case t == mapType:
		return mismatch("a mapping", v)
	case t == timeType:
		return mismatch("a date", v)
	case kind == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(t.Elem()))
		}
		return decode(v, into.Elem())
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return decodeText(v, into)
	case kind == reflect.Slice:
		return decodeList(v, into)
	case kind == reflect.Map, kind == reflect.Struct:
		m, ok := v.(*Map)
		if !ok {
			return mismatch("a mapping", v)
		}
		if kind == reflect.Map {
			return decodeGoMap(m, into)
		}
		return decodeStruct(m, into)
	case kind == reflect.Bool:
		truth, ok := v.(bool)
		if !ok {
			return mismatch("true or false", v)
		}
		into.SetBool(truth)
		return nil
	}
	return decodeNumber(v, into)
}

func mismatch(want string, got any) error {
	return fmt.Errorf("expected %s, got %s", want, describe(got))
}

func decodeText(v any, into reflect.Value) error {
	switch v.(type) {
	case string, []byte:
		into.Set(reflect.ValueOf(v).Convert(into.Type()))
		return nil
	}
	return mismatch("text", v)
}

func decodeNumber(v any, into reflect.Value) error {
	if f, ok := v.(float64); ok && !into.CanFloat() && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		v = int64(f)
	}
	given := reflect.ValueOf(v)
	integer := given.CanInt() || given.CanUint()
	switch {
	case into.CanFloat() && (integer || given.CanFloat()):
		into.Set(given.Convert(into.Type()))
	case into.CanFloat():
		return mismatch("a number", v)
	case !into.CanInt() && !into.CanUint():
		return fmt.Errorf("cannot decode %s into a %s", describe(v), into.Type())
	case !integer:
		return mismatch("an integer", v)
	case into.CanInt() && given.CanInt() && !into.OverflowInt(given.Int()):
		into.SetInt(given.Int())
	case into.CanUint() && given.CanUint() && !into.OverflowUint(given.Uint()):
		into.SetUint(given.Uint())
	case into.CanUint() && given.CanInt() && given.Int() >= 0 && !into.OverflowUint(uint64(given.Int())):
		into.SetUint(uint64(given.Int()))
	default:
		return fmt.Errorf("%v is out of range", v)
	}
	return nil
}

func decodeList(v any, into reflect.Value) error {
	list, ok := v.([]any)
	if !ok {
		return mismatch("a list", v)
	}
	items := reflect.MakeSlice(into.Type(), len(list), len(list))
	for i, item := range list {
		if err := decode(item, items.Index(i)); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	into.Set(items)
	return nil
}

func decodeGoMap(m *Map, into reflect.Value) error {
	t := into.Type()
	result := reflect.MakeMapWithSize(t, m.Len())
	for k, v := range m.All() {
		key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if err := decode(k, key); err != nil {
			return fmt.Errorf("key %v: %w", k, err)
		}
		if !key.Comparable() {
			return fmt.Errorf("key %v: %s cannot be a key", k, describe(k))
		}
		if err := decode(v, item); err != nil {
			return fmt.Errorf("%v: %w", k, err)
		}
		result.SetMapIndex(key, item)
	}
	into.Set(result)
	return nil
}

func decodeStruct(m *Map, into reflect.Value) error {
	fields := fieldsOf(into.Type())
	for _, f := range fields {
		if f.rest {
			into.FieldByIndex(f.path).Set(reflect.ValueOf(unnamedEntries(m, fields)))
		} else if v, ok := m.Get(f.key); ok {
			if err := decode(v, into.FieldByIndex(f.path)); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	return nil
}

func unnamedEntries(m *Map, fields []field) *Map {
	rest := &Map{}
	for key, v := range m.All() {
		name, isText := key.(string)
		if !isText || !slices.ContainsFunc(fields, func(f field) bool { return !f.rest && f.name == name }) {
			rest.Set(key, v)
		}
	}
	return rest
}
