package pyval

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/value"
)

// JSONOptions are the arguments of Python's json.dumps. The zero value is Salt's default: one line, keys in their
// own order, non-ASCII text as it is.
type JSONOptions struct {
	// Indent, when positive, puts each member on a line of its own. Multiline does so with an Indent of 0 too.
	Indent    int
	Multiline bool
	SortKeys  bool
	// ASCII escapes every other character (ensure_ascii).
	ASCII bool
	// ItemSeparator and KeySeparator replace ", " and ": ".
	ItemSeparator, KeySeparator string
	// Lenient writes what JSON cannot hold (bytes, dates) as its Python repr, and leaves keys of mixed types
	// unsorted, where there would be an error. Bytes that are UTF-8 become text.
	Lenient bool
}

const maxIndent = 100

// JSON writes v as Python's json.dumps does, with no final newline.
func JSON(v any, opts JSONOptions) (string, error) {
	if opts.Indent > maxIndent {
		return "", fmt.Errorf("an indent of %d is above the limit of %d", opts.Indent, maxIndent)
	}
	w := jsonWriter{JSONOptions: opts}
	w.Multiline = w.Multiline || w.Indent > 0
	if w.Multiline {
		w.ItemSeparator = cmp.Or(w.ItemSeparator, ",")
	}
	w.ItemSeparator = cmp.Or(w.ItemSeparator, ", ")
	w.KeySeparator = cmp.Or(w.KeySeparator, ": ")
	err := w.write(v, 0)
	return w.out.String(), err
}

type jsonWriter struct {
	JSONOptions
	out strings.Builder
}

func (w *jsonWriter) write(v any, depth int) error {
	switch v := v.(type) {
	case nil, bool, int64, uint64, float64:
		w.out.WriteString(jsonAtom(v))
	case string:
		w.quote(v)
	case Verbatim:
		w.out.WriteString(v.Text)
	case []any:
		w.out.WriteByte('[')
		for i, item := range v {
			w.separate(i, depth+1)
			if err := w.write(item, depth+1); err != nil {
				return err
			}
		}
		w.finish(']', len(v), depth)
	case *value.Map:
		return w.object(v, depth)
	case []byte, time.Time, value.Constant:
		if !w.Lenient {
			return fmt.Errorf("Object of type %s is not JSON serializable", TypeName(v))
		}
		w.quote(lenientText(v))
	default:
		return w.write(value.From(v), depth)
	}
	return nil
}

func (w *jsonWriter) object(m *value.Map, depth int) error {
	keys := m.Keys()
	if w.SortKeys {
		sorted, err := SortedKeys(m)
		if err == nil {
			keys = sorted
		} else if !w.Lenient {
			return err
		}
	}
	w.out.WriteByte('{')
	for i, key := range keys {
		w.separate(i, depth+1)
		switch key.(type) {
		case nil, bool, int64, uint64, float64:
			w.quote(jsonAtom(key))
		default:
			if err := w.write(key, depth); err != nil {
				return err
			}
		}
		w.out.WriteString(w.KeySeparator)
		if err := w.write(m.At(key), depth+1); err != nil {
			return err
		}
	}
	w.finish('}', len(keys), depth)
	return nil
}

func (w *jsonWriter) separate(index, depth int) {
	if index > 0 {
		w.out.WriteString(w.ItemSeparator)
	}
	if w.Multiline {
		w.out.WriteByte('\n')
		w.out.WriteString(strings.Repeat(" ", depth*max(w.Indent, 0)))
	}
}

func (w *jsonWriter) finish(bracket byte, members, depth int) {
	if members > 0 {
		w.separate(0, depth)
	}
	w.out.WriteByte(bracket)
}

func (w *jsonWriter) quote(s string) {
	w.out.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			w.out.WriteByte('\\')
			w.out.WriteRune(r)
		case r >= ' ' && (r < 0x7f || !w.ASCII):
			w.out.WriteRune(r)
		case strings.ContainsRune("\b\f\n\r\t", r):
			w.out.WriteByte('\\')
			w.out.WriteByte("bfnrt"[strings.IndexRune("\b\f\n\r\t", r)])
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			fmt.Fprintf(&w.out, `\u%04x\u%04x`, high, low)
		default:
			fmt.Fprintf(&w.out, `\u%04x`, r)
		}
	}
	w.out.WriteByte('"')
}

func jsonAtom(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return strings.ToLower(Repr(v))
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		}
		return strings.Replace(FormatFloat(v), "inf", "Infinity", 1)
	}
	return Repr(v)
}

func lenientText(v any) string {
	if raw, ok := v.([]byte); ok && utf8.Valid(raw) {
		return string(raw)
	}
	return Repr(v)
}
