// Package value holds Salt's data as Go values, and reads and writes it as Salt's msgpack and as JSON.
//
// A value is an any that holds one of: nil, bool, int64, uint64 (only above the largest int64), float64, string,
// []byte, [time.Time], [Constant], []any or *[Map]. [From] and [Decode] convert between values and Go structs.
package value

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// maxDepth bounds nesting, so that hostile input and cyclic data cannot exhaust the stack.
const maxDepth = 512

var errTooDeep = errors.New("data is nested more than 512 levels deep")

// Constant is one of Salt's named markers, such as NOT_SET.
type Constant struct {
	Name  string
	Value any
}

// Clone returns a deep copy of v.
func Clone(v any) any {
	switch v := v.(type) {
	case []byte:
		return bytes.Clone(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Clone(item)
		}
		return list
	case *Map:
		return v.Clone()
	}
	return v
}

// describe names the kind of a value for an error message.
func describe(v any) string {
	switch v.(type) {
	case nil:
		return "nothing"
	case bool:
		return "true or false"
	case int64, uint64:
		return "an integer"
	case float64:
		return "a decimal number"
	case string, []byte:
		return "text"
	case time.Time:
		return "a date"
	case []any:
		return "a list"
	case *Map:
		return "a mapping"
	}
	return fmt.Sprintf("a %T", v)
}
