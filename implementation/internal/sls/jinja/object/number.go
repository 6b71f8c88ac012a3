package object

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// IsNumber reports whether v is an int, a float or, as in Python, a bool.
func IsNumber(v any) bool {
	switch v.(type) {
	case bool, int64, *big.Int, float64:
		return true
	}
	return false
}

func smallInt(v any) (int64, bool) {
	if truth, ok := v.(bool); ok {
		if truth {
			return 1, true
		}
		return 0, true
	}
	n, ok := v.(int64)
	return n, ok
}

// AsInteger widens an int or a bool. The caller must not change the result.
func AsInteger(v any) (*big.Int, bool) {
	if n, ok := smallInt(v); ok {
		return big.NewInt(n), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

// Integer narrows n to an int64 where it fits.
func Integer(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	checkBits(n.BitLen())
	return n
}

func checkBits(bits int) {
	if bits > MaxIntBits {
		Raise("an integer grew past the limit of %d bits", MaxIntBits)
	}
}

// Float returns v, which must be a number.
func Float(v any) float64 {
	if f, ok := v.(float64); ok {
		return f
	}
	n, ok := AsInteger(v)
	if !ok {
		Defined(v)
		Raise("must be real number, not %s", TypeName(v))
	}
	f, _ := n.Float64()
	if math.IsInf(f, 0) {
		Raise("int too large to convert to float")
	}
	return f
}

// Truncate is int(f).
func Truncate(f float64) any {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		Raise("cannot convert float %s to integer", Repr(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return Integer(n)
}

// withoutSeparators drops underscores, which may only stand between digits.
func withoutSeparators(text string, isDigit func(byte) bool) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 || !isDigit(text[i-1]) || !isDigit(text[i+1])) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

// ParseInt is int(text, base).
func ParseInt(text string, base int) (any, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimLeft(text, "+-")
	sign := text[:len(text)-len(digits)]
	for prefix, prefixBase := range map[string]int{"0b": 2, "0o": 8, "0x": 16} {
		if strings.HasPrefix(text[len(sign):], prefix) && (base == prefixBase || base == 0) {
			digits, base = strings.TrimPrefix(digits[2:], "_"), prefixBase
		}
	}
	if base == 0 {
		base = 10
	}
	digits, ok := withoutSeparators(digits, func(c byte) bool { return c != '_' })
	if !ok || base < 2 || base > 36 || len(digits) > MaxIntBits/4 || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+digits, base)
	if !ok {
		return nil, false
	}
	return Integer(n), true
}

// ParseFloat is float(text).
func ParseFloat(text string) (float64, bool) {
	text, ok := withoutSeparators(strings.TrimSpace(text), func(c byte) bool { return c >= '0' && c <= '9' })
	if !ok || strings.ContainsAny(text, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func arithmetic(op string, a, b any) any {
	const safe = 1 << 31 // Within this no product overflows.
	x, xOK := smallInt(a)
	y, yOK := smallInt(b)
	if xOK && yOK && max(x, y) < safe && min(x, y) > -safe {
		switch {
		case op == "+":
			return x + y
		case op == "-":
			return x - y
		case op == "*":
			return x * y
		case op == "%" && x >= 0 && y > 0:
			return x % y
		}
	}
	left, leftOK := AsInteger(a)
	right, rightOK := AsInteger(b)
	if leftOK && rightOK && (op != "**" || right.Sign() >= 0) {
		return integerArithmetic(op, left, right)
	}
	return floatArithmetic(op, Float(a), Float(b))
}

func integerArithmetic(op string, a, b *big.Int) any {
	result := new(big.Int)
	switch op {
	case "+":
		return Integer(result.Add(a, b))
	case "-":
		return Integer(result.Sub(a, b))
	case "*":
		return Integer(result.Mul(a, b))
	case "**":
		if a.BitLen() > 1 {
			checkBits((a.BitLen() - 1) * int(sliceBound(Integer(b))))
		}
		return Integer(result.Exp(a, b, nil))
	}
	if b.Sign() == 0 {
		Raise("division by zero")
	}
	if op == "/" {
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		return math.Copysign(quotient, float64(a.Sign()|1)*float64(b.Sign()))
	}
	quotient, remainder := result.QuoRem(a, b, new(big.Int))
	if remainder.Sign() == -b.Sign() { // Python rounds down, Go towards zero.
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, b)
	}
	if op == "%" {
		return Integer(remainder)
	}
	return Integer(quotient)
}

func floatArithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "**":
		result := math.Pow(a, b)
		if (math.IsNaN(result) || math.IsInf(result, 0)) && !math.IsNaN(a+b) && !math.IsInf(a+b, 0) {
			Raise("%s ** %s is not a finite real number", Repr(a), Repr(b))
		}
		return result
	}
	if b == 0 {
		Raise("float division by zero")
	}
	if op == "/" {
		return a / b
	}
	remainder := math.Mod(a, b)
	quotient := math.Round((a - remainder) / b)
	if remainder != 0 && remainder < 0 != (b < 0) {
		remainder, quotient = remainder+b, quotient-1
	}
	if op == "%" {
		return math.Copysign(remainder, b)
	}
	return math.Copysign(quotient, a/b)
}

// Negate is -v.
func Negate(v any) any {
	if f, ok := v.(float64); ok {
		return -f
	}
	return arithmetic("-", int64(0), Positive(v))
}

// Positive is +v.
func Positive(v any) any {
	if !IsNumber(v) {
		Defined(v)
		Raise("bad operand type for a sign: '%s'", TypeName(v))
	}
	return arithmetic("*", int64(1), v)
}
