package pyval

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

// Truthy is Python's bool(v).
func Truthy(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case int64:
		return v != 0
	case uint64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case []byte:
		return len(v) > 0
	case []any:
		return len(v) > 0
	case *value.Map:
		return v != nil && v.Len() > 0
	}
	return true
}

// Equal is Python's a == b: 1, 1.0 and True are equal, and the order of a map's keys does not matter.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case nil:
		return b == nil
	case string:
		text, ok := b.(string)
		return ok && a == text
	case []any:
		list, ok := b.([]any)
		return ok && slices.EqualFunc(a, list, Equal)
	case *value.Map:
		other, ok := b.(*value.Map)
		if !ok || a.Len() != other.Len() {
			return false
		}
		for key, item := range a.All() {
			if found, ok := other.Get(key); !ok || !Equal(item, found) {
				return false
			}
		}
		return true
	case Verbatim:
		other, ok := b.(Verbatim)
		return ok && a.Tag == other.Tag && a.Text == other.Text && Equal(a.Members, other.Members)
	case value.Constant:
		other, ok := b.(value.Constant)
		return ok && a == other
	}
	order, ok := compareScalars(a, b)
	return ok && order == 0 && !isNaN(a) && !isNaN(b)
}

// Contains is Python's `item in list`.
func Contains(list []any, item any) bool {
	return slices.ContainsFunc(list, func(member any) bool { return Equal(member, item) })
}

// Compare orders two values as Python's < does, returning -1, 0 or 1. Values with no order give an error.
func Compare(a, b any) (int, error) {
	if order, ok := compareScalars(a, b); ok {
		return order, nil
	}
	left, leftOK := a.([]any)
	right, rightOK := b.([]any)
	if !leftOK || !rightOK {
		return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", TypeName(a), TypeName(b))
	}
	for i := range min(len(left), len(right)) {
		if !Equal(left[i], right[i]) {
			return Compare(left[i], right[i])
		}
	}
	return cmp.Compare(len(left), len(right)), nil
}

// SortedKeys returns m's keys in Python's order, or an error if they are of types that have none.
func SortedKeys(m *value.Map) ([]any, error) {
	keys := slices.Clone(m.Keys())
	var failure error
	slices.SortStableFunc(keys, func(a, b any) int {
		order, err := Compare(a, b)
		failure = cmp.Or(failure, err)
		return order
	})
	return keys, failure
}

func compareScalars(a, b any) (order int, ok bool) {
	switch a := a.(type) {
	case string:
		other, ok := b.(string)
		return strings.Compare(a, other), ok
	case []byte:
		other, ok := b.([]byte)
		return bytes.Compare(a, other), ok
	case time.Time:
		other, ok := b.(time.Time)
		return a.Compare(other), ok
	case int64:
		if other, ok := b.(int64); ok {
			return cmp.Compare(a, other), true
		}
	}
	left, right := exact(a), exact(b)
	if left == nil || right == nil {
		return 0, false
	}
	return left.Cmp(right), true
}

// exact widens any number without rounding it. It returns nil for other values.
func exact(v any) *big.Float {
	switch v := v.(type) {
	case bool:
		if v {
			return big.NewFloat(1)
		}
		return new(big.Float)
	case int:
		return new(big.Float).SetInt64(int64(v))
	case int64:
		return new(big.Float).SetInt64(v)
	case uint64:
		return new(big.Float).SetUint64(v)
	case *big.Int:
		return new(big.Float).SetInt(v)
	case float64:
		if math.IsNaN(v) {
			return new(big.Float)
		}
		return big.NewFloat(v)
	}
	return nil
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}
