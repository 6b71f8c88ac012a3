package yamldoc

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The forms that YAML 1.1 gives to numbers and dates. They compile on first use, which plain decimals avoid.
var (
	intForm   = form(`[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)`)
	floatForm = form(`([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|` +
		`[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)`)
	dateForm = form(`\d{4}-\d\d-\d\d|` +
		`\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?`)
)

func form(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// maxIntText keeps absurd numbers, which end up as text anyway, from costing quadratic time.
const maxIntText = 256

// Scalar gives unquoted text the type that Salt's YAML gives it: nil, a bool, a number, or the text itself.
// An integer that needs more than 64 bits stays text, as it does on Salt's wire.
func Scalar(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	if !startsLikeNumber(text) {
		return text
	}
	if text[0] > '0' || text == "0" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	if intForm(text) {
		if n, ok := parseInt(text); ok {
			return n
		}
	} else if floatForm(text) {
		if f, ok := parseFloat(text); ok {
			return f
		}
	}
	return text
}

func startsLikeNumber(text string) bool {
	return text != "" && strings.IndexByte("+-.0123456789", text[0]) >= 0 && strings.Count(text, ".") < 2
}

// readsAsText reports whether text, written without quotes, is a string to any YAML 1.1 reader.
func readsAsText(text string) bool {
	if _, ok := Scalar(text).(string); !ok || text == "<<" || text == "=" {
		return false
	}
	return !startsLikeNumber(text) || !intForm(text) && !dateForm(text)
}

func parseInt(text string) (any, bool) {
	signed := strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+")
	body := strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", "")
	base := 10
	switch {
	case len(body) > maxIntText:
		return nil, false
	case strings.HasPrefix(body, "0b"):
		base, body = 2, body[2:]
	case strings.HasPrefix(body, "0x"):
		base, body = 16, body[2:]
	case signed && strings.HasPrefix(body, "0"): // Salt drops only the zeros that come first.
		base = 8
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(body, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		total.Add(total.Mul(total, big.NewInt(60)), n)
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	if total.IsInt64() {
		return total.Int64(), true
	}
	return total.Uint64(), total.IsUint64()
}

func parseFloat(text string) (any, bool) {
	sign := 1.0
	if strings.HasPrefix(text, "-") {
		sign = -1
	}
	body := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""))
	switch body {
	case ".inf":
		return math.Inf(int(sign)), true
	case ".nan":
		return math.NaN(), true
	}
	total := 0.0
	for part := range strings.SplitSeq(body, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, false
		}
		total = total*60 + f
	}
	return sign * total, true
}
