package object

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// spec says how to lay out one value, for both of Python's ways of formatting.
type spec struct {
	fill, sign, separator string
	align, kind           byte
	alternate             bool
	width, precision      int // -1 if not given
}

// formatValue is Python's format(v, layout).
func formatValue(v any, layout string) string {
	if layout == "" {
		return Str(v)
	}
	if t, ok := v.(time.Time); ok {
		return Strftime(t, layout)
	}
	text, isText := AsText(v)
	n, isInteger := AsInteger(v)
	s := parseSpec(layout, isText)
	isKind := func(kinds string) bool { return s.kind == 0 || strings.IndexByte(kinds, s.kind) >= 0 }
	switch {
	case isText && isKind("s") && s.sign+s.separator == "" && s.align != '=' && !s.alternate:
		return s.text(text)
	case isInteger && s.kind == 'c':
		return s.text(character(v))
	case isInteger && isKind("bdnoxX"):
		if s.precision >= 0 {
			Raise("Precision not allowed in integer format specifier")
		}
		return s.integer(n)
	case IsNumber(v) && isKind("eEfFgGn%"):
		return s.float(Float(v))
	}
	Defined(v)
	panic(Errorf("Unknown format '%s' for object of type '%s'", layout, TypeName(v)))
}

func parseSpec(layout string, forText bool) spec {
	s, rest := spec{precision: -1}, layout
	accept := func(chars string) string {
		if rest == "" || strings.IndexByte(chars, rest[0]) < 0 {
			return ""
		}
		c := rest[:1]
		rest = rest[1:]
		return c
	}
	if _, size := utf8.DecodeRuneInString(rest); len(rest) > size && strings.IndexByte("<>=^", rest[size]) >= 0 {
		s.fill, rest = rest[:size], rest[size:]
	}
	align, usual := accept("<>=^"), ">"
	s.sign = strings.Trim(accept("+- "), "-")
	s.alternate = accept("#") != ""
	if accept("0") != "" {
		s.fill, usual = cmp.Or(s.fill, "0"), "="
	}
	if forText {
		usual = "<"
	}
	s.fill, s.align = cmp.Or(s.fill, " "), cmp.Or(align, usual)[0]
	s.width, s.separator = cutNumber(&rest), accept(",_")
	if accept(".") != "" {
		if s.precision = cutNumber(&rest); s.precision < 0 {
			Raise("Format specifier missing precision")
		}
	}
	if len(rest) > 1 {
		Raise("Invalid format specifier '%s'", layout)
	} else if rest != "" {
		s.kind = rest[0]
	}
	return s
}

func pad(s string, width int, fill string, align byte) string {
	margin := max(width-Len(s), 0)
	switch align {
	case '<':
		return s + Repeat(fill, margin)
	case '^':
		return Repeat(fill, margin/2) + s + Repeat(fill, margin-margin/2)
	case '=':
		if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
			return s[:1] + Repeat(fill, margin) + s[1:]
		}
	}
	return Repeat(fill, margin) + s
}

func (s spec) text(text string) string {
	if s.precision >= 0 {
		text = Text(Slice(text, nil, int64(s.precision), nil))
	}
	return pad(text, s.width, s.fill, s.align)
}

func (s spec) integer(n *big.Int) string {
	base, prefix := cmp.Or(map[byte]int{'b': 2, 'o': 8, 'x': 16, 'X': 16}[s.kind], 10), ""
	digits := pad(new(big.Int).Abs(n).Text(base), s.precision, "0", '>')
	if s.kind == 'X' {
		digits = strings.ToUpper(digits)
	}
	if base == 10 {
		return s.number(n.Sign() < 0, "", digits, "", 3)
	}
	if s.separator == "," {
		Raise("Cannot specify ',' with '%c'.", s.kind)
	}
	if s.alternate {
		prefix = "0" + string(rune(s.kind))
	}
	return s.number(n.Sign() < 0, prefix, digits, "", 4)
}

func (s spec) float(f float64) string {
	const maxPrecision = 10_000
	if s.precision > maxPrecision {
		Raise("the precision is above the limit of %d digits", maxPrecision)
	}
	size, precision, suffix := math.Abs(f), s.precision, ""
	if precision < 0 {
		precision = 6
	}
	if s.kind == '%' {
		size, suffix, s.kind = size*100, "%", 'f'
	}
	var text string
	switch kind := s.kind | 0x20; {
	case math.IsNaN(size) || math.IsInf(size, 0) || s.kind == 0 && s.precision < 0:
		text = Repr(size)
	case kind == 'e' || kind == 'f':
		text = strconv.FormatFloat(size, kind, precision, 64)
		if s.alternate && precision == 0 {
			mantissa := cutUntil(&text, "e")
			text = mantissa + "." + text
		}
	default:
		text = s.general(size, max(precision, 1))
	}
	if s.kind >= 'A' && s.kind <= 'Z' {
		text = strings.ToUpper(text)
	}
	tail := strings.TrimLeft(text, "0123456789")
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", text[:len(text)-len(tail)], tail+suffix, 3)
}

// general is the g format, or with no kind its variant that always looks like a float.
func (s spec) general(f float64, digits int) string {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	if power >= -4 && power < digits && (s.kind != 0 || power < digits-1) {
		mantissa, exponent = strconv.FormatFloat(f, 'f', digits-1-power, 64), ""
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += "."
	}
	if !s.alternate {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.kind == 0 && exponent == "" && !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + exponent
}

// number puts together sign, prefix, whole digits in groups, and the rest.
func (s spec) number(negative bool, prefix, digits, tail string, group int) string {
	if negative {
		s.sign = "-"
	}
	prefix = s.sign + prefix
	if s.separator != "" && digits != "" {
		if room := s.width - len(prefix) - len(tail); s.align == '=' && s.fill == "0" {
			digits = pad(digits, room-(room-1)/(group+1), "0", '>') // The padding is grouped too.
		}
		first := (len(digits)-1)%group + 1
		groups := []string{digits[:first]}
		for i := first; i < len(digits); i += group {
			groups = append(groups, digits[i:i+group])
		}
		digits = strings.Join(groups, s.separator)
	}
	if s.align == '=' {
		return prefix + pad(digits+tail, s.width-len(prefix), s.fill, '>')
	}
	return pad(prefix+digits+tail, s.width, s.fill, s.align)
}
