package function

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Binder is implemented by pointers to argument types that read a Salt value in their own way.
type Binder interface {
	Bind(v any) error
}

// Optional tells an argument that was left out from one given as None.
type Optional[T any] struct {
	Value T
	Given bool
}

// Bind implements Binder.
func (o *Optional[T]) Bind(v any) error {
	o.Given = true
	return assign(reflect.ValueOf(&o.Value).Elem(), v)
}

// CommaList is a list of strings that may also be written as one string with commas.
type CommaList []string

// Bind implements Binder.
func (l *CommaList) Bind(v any) error {
	text, ok := v.(string)
	if !ok {
		return assign(reflect.ValueOf((*[]string)(l)).Elem(), v)
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}

// Convert reads a Salt value into *target by the rules that apply to arguments.
func Convert[T any](v any, target *T) error { return assign(reflect.ValueOf(target).Elem(), v) }

func assign(field reflect.Value, v any) error {
	if binder, ok := field.Addr().Interface().(Binder); ok {
		return binder.Bind(v)
	}
	if v == nil {
		field.SetZero()
		return nil
	}
	if given := reflect.ValueOf(v); given.Type().AssignableTo(field.Type()) {
		field.Set(given)
		return nil
	}
	switch target := field.Addr().Interface().(type) {
	case **value.Map:
		return expected("a dictionary", v)
	case *[]byte:
		text, err := toText(v)
		*target = []byte(text)
		return err
	case *time.Duration:
		seconds, err := toNumber(v)
		// Clamped, because a conversion that overflows would turn a long wait into none.
		*target = time.Duration(max(min(seconds, 9e9), -9e9) * float64(time.Second))
		return err
	}
	return assignByKind(field, v)
}

func assignByKind(field reflect.Value, v any) error {
	switch field.Kind() {
	case reflect.Bool:
		field.SetBool(pyval.Truthy(v))
	case reflect.String:
		text, err := toText(v)
		field.SetString(text)
		return err
	case reflect.Int, reflect.Int64:
		n, err := toInteger(v)
		field.SetInt(n)
		return err
	case reflect.Float64:
		n, err := toNumber(v)
		field.SetFloat(n)
		return err
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), v)
	case reflect.Slice:
		items, ok := v.([]any)
		if !ok {
			items = []any{v}
		}
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(field.Index(i), item); err != nil {
				return err
			}
		}
	default:
		return value.Decode(v, field.Addr().Interface())
	}
	return nil
}

func toText(v any) (string, error) {
	switch v := v.(type) {
	case []byte:
		return string(v), nil
	case []any, *value.Map:
		return "", expected("a string", v)
	}
	return pyval.Str(v), nil
}

func toNumber(v any) (float64, error) {
	switch v := v.(type) {
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	case int64:
		return float64(v), nil
	case float64:
		return v, nil
	case string:
		if n, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil {
			return n, nil
		}
	}
	return 0, expected("a number", v)
}

func toInteger(v any) (int64, error) {
	if n, ok := v.(int64); ok {
		return n, nil
	}
	n, err := toNumber(v)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > 1<<53 {
		return 0, expected("an integer", v)
	}
	return int64(n), nil
}

func expected(what string, got any) error {
	return fmt.Errorf("expected %s, got %s", what, pyval.Repr(got))
}
