// Package pyval gives Salt values the behaviour they have in Python: how they print, compare, merge and match.
// Users see that behaviour in output, templates and targets, so it is part of Salt's interface.
package pyval

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/value"
)

// Str is Python's str(v).
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case time.Time:
		return isoTime(v, " ")
	}
	return Repr(v)
}

// Repr is Python's repr(v). A Go value that is not a Salt value is converted with value.From first.
func Repr(v any) string { return string(appendRepr(nil, v)) }

// TypeName is the name of v's Python type, for error messages.
func TypeName(v any) string {
	switch v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, int64, uint64:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case []byte:
		return "bytes"
	case time.Time:
		return "datetime.datetime"
	case []any:
		return "list"
	case *value.Map:
		return "dict"
	}
	return "object"
}

func appendRepr(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "None"...)
	case bool:
		if v {
			return append(b, "True"...)
		}
		return append(b, "False"...)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case uint64:
		return strconv.AppendUint(b, v, 10)
	case float64:
		return append(b, FormatFloat(v)...)
	case string:
		return appendQuoted(b, v, false)
	case []byte:
		return appendQuoted(append(b, 'b'), string(v), true)
	case time.Time:
		return appendTimeRepr(b, v)
	case value.Constant:
		return fmt.Append(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendRepr(b, item)
		}
		return append(b, ']')
	case *value.Map:
		b = append(b, '{')
		start := len(b)
		for key, item := range v.All() {
			if len(b) > start {
				b = append(b, ", "...)
			}
			b = appendRepr(append(appendRepr(b, key), ": "...), item)
		}
		return append(b, '}')
	}
	return appendRepr(b, value.From(v))
}

// FormatFloat is Python's repr of a float: the shortest text that reads back the same, never looking like an int.
func FormatFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func appendQuoted(b []byte, s string, isBytes bool) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b = append(b, byte(quote))
	for i := 0; i < len(s); {
		r, size := rune(s[i]), 1
		if !isBytes {
			r, size = utf8.DecodeRuneInString(s[i:])
		}
		switch {
		case r == quote || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\r':
			b = append(b, `\r`...)
		case r == '\t':
			b = append(b, `\t`...)
		case size == 1 && r >= utf8.RuneSelf:
			b = fmt.Appendf(b, `\x%02x`, s[i])
		case unicode.IsPrint(r):
			b = append(b, s[i:i+size]...)
		case r <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
		i += size
	}
	return append(b, byte(quote))
}

func appendTimeRepr(b []byte, t time.Time) []byte {
	b = fmt.Appendf(b, "datetime.datetime(%d, %d, %d, %d, %d", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute())
	micro := t.Nanosecond() / 1000
	if t.Second() != 0 || micro != 0 {
		b = fmt.Appendf(b, ", %d", t.Second())
	}
	if micro != 0 {
		b = fmt.Appendf(b, ", %d", micro)
	}
	return append(b, ')')
}

// ISOTime is Python's isoformat() of a naive datetime: microseconds appear only when there are some.
func ISOTime(t time.Time) string { return isoTime(t, "T") }

func isoTime(t time.Time, separator string) string {
	if t.Nanosecond() < 1000 {
		return t.Format("2006-01-02" + separator + "15:04:05")
	}
	return t.Format("2006-01-02" + separator + "15:04:05.000000")
}
