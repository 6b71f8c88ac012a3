// Package object holds the values that templates compute with, and makes them behave as Python's do.
//
// A value is nil, bool, int64, *big.Int (only beyond int64), float64, string, Markup, Bytes, time.Time, Tuple,
// Range, *List, *Dict, *Set, *View, *Iterator, *Undefined, or an Object. Lists and dicts are references.
// Values belong to one render and are not safe for concurrent use.
//
// Operations fail as Python raises: they panic with an *Error, which the engine recovers and gives a line.
package object

import (
	"fmt"
	"math/big"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Limits on a single value.
const (
	MaxTextBytes = 64 << 20
	MaxItems     = 5_000_000
	MaxDepth     = 200
	MaxIntBits   = 1 << 14
)

// Kind tells failures apart as far as Salt words them differently.
type Kind int

// The kinds of failure.
const (
	General         Kind = iota
	UndefinedUse         // an undefined value was used
	BadTemplate          // the template breaks a rule of the language
	FunctionFailure      // a salt[...] function failed
)

// Error is a failed operation.
type Error struct {
	Kind Kind
	Err  error
}

// Raise fails the current operation.
func Raise(format string, args ...any) { panic(Errorf(format, args...)) }

// Errorf returns the error that Raise panics with, for where the compiler has to see the panic.
func Errorf(format string, args ...any) *Error { return &Error{Err: fmt.Errorf(format, args...)} }

// Must returns v, or raises err.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(&Error{Err: err})
	}
	return v
}

// CheckText raises if a text of this size would be too large.
func CheckText(bytes int) {
	if bytes > MaxTextBytes || bytes < 0 {
		Raise("a text grew past the limit of %d MiB", MaxTextBytes>>20)
	}
}

// CheckItems raises if a collection of this size would be too large.
func CheckItems(count int) {
	if count > MaxItems || count < 0 {
		Raise("a collection grew past the limit of %d items", MaxItems)
	}
}

func checkDepth(depth int) {
	if depth > MaxDepth {
		Raise("a value contains itself, or nests more deeply than the limit of %d levels", MaxDepth)
	}
}

// Markup is text that needs no more HTML escaping.
type Markup string

// Bytes is Python's bytes.
type Bytes string

// Object is a value with attributes of its own, such as a loop, a namespace or an imported template.
// It may also implement Callable and Container, and fmt.Stringer to print as text.
type Object interface {
	TypeName() string
	Attr(name string) (any, bool)
}

// Container is an Object that answers the in operator.
type Container interface{ Contains(item any) bool }

// Undefined stands for a missing variable, attribute or item. It can be stored, passed on and tested.
// Any other use raises its message, except that a lenient one acts as empty.
type Undefined struct {
	Message string
	Lenient bool
}

// Failure is the error that using the value raises.
func (u *Undefined) Failure() *Error {
	return &Error{Kind: UndefinedUse, Err: fmt.Errorf("%s", u.Message)}
}

func (u *Undefined) failIfStrict() {
	if !u.Lenient {
		panic(u.Failure())
	}
}

// Defined raises if any of the values is undefined.
func Defined(values ...any) {
	for _, v := range values {
		if u, ok := v.(*Undefined); ok {
			panic(u.Failure())
		}
	}
}

// IsUndefined reports whether v is undefined.
func IsUndefined(v any) bool {
	_, ok := v.(*Undefined)
	return ok
}

// TypeName is the name of v's Python type.
func TypeName(v any) string {
	switch v := v.(type) {
	case *big.Int:
		return "int"
	case Markup:
		return "str"
	case Bytes:
		return "bytes"
	case Tuple:
		return "tuple"
	case Range:
		return "range"
	case *List:
		return "list"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case *View:
		return "dict_" + v.part
	case *Iterator:
		return "generator"
	case *Undefined:
		return "StrictUndefined"
	case Object:
		return v.TypeName()
	}
	return pyval.TypeName(v)
}

// Truth is Python's bool(v).
func Truth(v any) bool {
	switch v := v.(type) {
	case bool:
		return v
	case nil, int64, float64, string:
		return pyval.Truthy(v)
	case *big.Int, time.Time:
		return true
	}
	size, sized := Size(v)
	return !sized || size > 0
}

// AsText returns v if it is a string, marked safe or not.
func AsText(v any) (string, bool) {
	if markup, ok := v.(Markup); ok {
		return string(markup), true
	}
	text, ok := v.(string)
	return text, ok
}

// Text returns v, which must be a string.
func Text(v any) string {
	text, ok := AsText(v)
	if !ok {
		Defined(v)
		Raise("expected a string, got '%s'", TypeName(v))
	}
	return text
}

// Int returns v, which must be an integer.
func Int(v any) int {
	n, ok := smallInt(v)
	if !ok {
		Defined(v)
		if _, huge := v.(*big.Int); huge {
			Raise("the integer is too large to use here")
		}
		Raise("'%s' object cannot be interpreted as an integer", TypeName(v))
	}
	return int(n)
}
