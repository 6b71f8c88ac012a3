package filters

import (
	"fmt"
	"math"
	"math/big"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func numberFilters() Table {
	return Table{
		"int":            toInt,
		"round":          round,
		"filesizeformat": fileSize,
		"float": func(v any, c *call) any {
			fallback := c.ArgOr("default", 0.0)
			if f, ok := asFloat(v); ok {
				return f
			}
			return fallback
		},
		"abs": func(v any, _ *call) any {
			if f, ok := v.(float64); ok {
				return math.Abs(f)
			} else if object.Ordered("<", object.Positive(v), int64(0)) {
				return object.Negate(v)
			}
			return object.Positive(v)
		},
	}
}

// asFloat is Python's float(v).
func asFloat(v any) (float64, bool) {
	object.Defined(v)
	if text, ok := object.AsText(v); ok {
		return object.ParseFloat(text)
	} else if object.IsNumber(v) {
		return object.Float(v), true
	}
	return 0, false
}

func toInt(v any, c *call) any {
	fallback, base := c.ArgOr("default", int64(0)), c.IntOr("base", 10)
	if n, ok := object.AsInteger(v); ok {
		return object.Integer(n)
	}
	if text, ok := object.AsText(v); ok {
		if n, ok := object.ParseInt(text, base); ok {
			return n
		}
	}
	if f, ok := asFloat(v); ok && !math.IsNaN(f) {
		return object.Truncate(f)
	}
	return fallback
}

func round(v any, c *call) any {
	const beyondAnyFloat = 400
	precision, method := max(-beyondAnyFloat, min(beyondAnyFloat, c.IntOr("precision", 0))), c.TextOr("method", "common")
	switch method {
	case "common":
		return roundHalfEven(object.Positive(v), precision)
	case "ceil", "floor":
		scale := object.Binary("**", int64(10), int64(precision))
		scaled := object.Binary("*", object.Positive(v), scale)
		if f, ok := scaled.(float64); ok && method == "ceil" {
			scaled = object.Truncate(math.Ceil(f))
		} else if ok {
			scaled = object.Truncate(math.Floor(f))
		}
		return object.Binary("/", scaled, scale)
	}
	panic(object.Errorf("method must be common, ceil or floor"))
}

// roundHalfEven is Python's round(v, precision), which works on the exact value of a float.
func roundHalfEven(v any, precision int) any {
	exact := new(big.Rat)
	n, isInteger := object.AsInteger(v)
	if isInteger {
		exact.SetInt(n)
	} else if exact.SetFloat64(object.Float(v)) == nil {
		return v
	}
	scale, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", precision))
	exact.Add(exact.Mul(exact, scale), big.NewRat(1, 2))
	whole := new(big.Int).Div(exact.Num(), exact.Denom())
	if exact.IsInt() && whole.Bit(0) == 1 {
		whole.Sub(whole, big.NewInt(1))
	}
	exact.Quo(exact.SetInt(whole), scale)
	if isInteger {
		return object.Integer(exact.Num())
	}
	f, _ := exact.Float64()
	return math.Copysign(f, object.Float(v))
}

func fileSize(v any, c *call) any {
	size, ok := asFloat(v)
	if !ok {
		object.Raise("could not convert %s to float", object.Repr(v))
	}
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if c.Flag("binary") {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return "1 Byte"
	} else if size < base {
		return object.Str(object.Truncate(size)) + " Bytes"
	}
	ceiling := base * base
	for ; len(prefixes) > 1 && size >= ceiling; ceiling *= base {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %c%s", base*size/ceiling, prefixes[0], unit)
}
