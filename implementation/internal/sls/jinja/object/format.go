package object

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Percent is format % arguments.
func Percent(format string, arguments any) string {
	p := percent{rest: format, source: arguments, pending: []any{arguments}}
	if tuple, ok := plain(arguments).(Tuple); ok {
		p.pending = tuple
	}
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(p.rest, "%")
		out.WriteString(plain)
		if !found {
			break
		}
		p.rest = rest
		out.WriteString(p.conversion())
		CheckText(out.Len())
	}
	if kind := TypeName(arguments); len(p.pending) > 0 && kind != "dict" && kind != "list" {
		Raise("not all arguments converted during string formatting")
	}
	return out.String()
}

type percent struct {
	rest    string
	source  any
	pending []any
}

func (p *percent) accept(chars string) (byte, bool) {
	if p.rest == "" || strings.IndexByte(chars, p.rest[0]) < 0 {
		return 0, false
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c, true
}

func (p *percent) next() any {
	if len(p.pending) == 0 {
		Raise("not enough arguments for format string")
	}
	v := p.pending[0]
	p.pending = p.pending[1:]
	return v
}

func (p *percent) number() int {
	if _, ok := p.accept("*"); ok {
		return Int(p.next())
	}
	return max(cutNumber(&p.rest), 0)
}

// cutNumber takes the digits at the start of s, or returns -1.
func cutNumber(s *string) int {
	rest := strings.TrimLeft(*s, "0123456789")
	if len(rest) == len(*s) {
		return -1
	}
	n, _ := strconv.Atoi((*s)[:len(*s)-len(rest)])
	CheckText(n)
	*s = rest
	return n
}

func (p *percent) conversion() string {
	if _, ok := p.accept("%"); ok {
		return "%"
	}
	if _, ok := p.accept("("); ok {
		var key string
		key, p.rest, _ = strings.Cut(p.rest, ")")
		p.pending = []any{required(DictOf(p.source), key)}
	}
	flags := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "-+ #0"))]
	p.rest = p.rest[len(flags):]
	s := spec{fill: " ", align: '>', width: p.number(), precision: -1, alternate: strings.Contains(flags, "#")}
	if _, ok := p.accept("."); ok {
		s.precision = max(p.number(), 0)
	}
	p.accept("hlL")
	if p.rest == "" {
		Raise("incomplete format")
	}
	if strings.Contains(flags, "+") {
		s.sign = "+"
	} else if strings.Contains(flags, " ") {
		s.sign = " "
	}
	s.kind, p.rest = p.rest[0], p.rest[1:]
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if strings.Contains(flags, "0") && strings.IndexByte("srac", s.kind) < 0 {
		s.align, s.fill = '=', "0"
	}
	return s.percent(p.next())
}

func (s spec) percent(v any) string {
	switch s.kind {
	case 's', 'r', 'a':
		return s.text(convert(v, s.kind))
	case 'c':
		if text, ok := AsText(v); ok && Len(text) == 1 {
			return s.text(text)
		}
		return s.text(character(v))
	case 'd', 'i', 'u':
		if f, ok := v.(float64); ok {
			v = Truncate(f)
		}
		s.kind = 'd'
		fallthrough
	case 'x', 'X', 'o':
		n, ok := AsInteger(v)
		if !ok {
			Defined(v)
			Raise("%%%c format: a number is required, not %s", s.kind, TypeName(v))
		}
		return s.integer(n)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return s.float(Float(v))
	}
	panic(Errorf("unsupported format character '%c'", s.kind))
}

func character(v any) string {
	if code := Int(v); code >= 0 && code <= utf8.MaxRune {
		return string(rune(code))
	}
	panic(Errorf("%%c arg not in range(0x110000)"))
}

// convert applies the conversion s, r or a.
func convert(v any, kind byte) string {
	switch kind {
	case 's':
		return Str(v)
	case 'r':
		return Repr(v)
	}
	var out []byte
	for _, r := range Repr(v) {
		switch {
		case r < utf8.RuneSelf:
			out = append(out, byte(r))
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return string(out)
}

func required(d *Dict, key string) any {
	v, ok := d.Get(key)
	if !ok {
		Raise("KeyError: %s", Repr(key))
	}
	return v
}

// Format is str.format.
func Format(format string, positional []any, keywords *Dict) string {
	return (&formatter{positional: positional, keywords: keywords}).expand(format, 0)
}

type formatter struct {
	positional []any
	keywords   *Dict
	automatic  int
	manual     bool
}

func (f *formatter) expand(format string, depth int) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return out.String() + format
		}
		out.WriteString(format[:i])
		brace := format[i : i+1]
		format = format[i+1:]
		if strings.HasPrefix(format, brace) {
			out.WriteString(brace)
			format = format[1:]
			continue
		}
		end := closingBrace(format)
		if brace == "}" || end < 0 {
			Raise("Single '%s' encountered in format string", brace)
		}
		if depth > 1 {
			Raise("Max string recursion exceeded")
		}
		out.WriteString(f.field(format[:end], depth))
		CheckText(out.Len())
		format = format[end+1:]
	}
}

func closingBrace(s string) int {
	open := 1
	for i := range len(s) {
		switch s[i] {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return -1
}

// field formats name.attr[key]!conversion:spec.
func (f *formatter) field(field string, depth int) string {
	v := f.argument(cutUntil(&field, ".[!:"))
	for strings.HasPrefix(field, ".") || strings.HasPrefix(field, "[") {
		isAttr := field[0] == '.'
		field = field[1:]
		if isAttr {
			v = Attr(v, cutUntil(&field, ".[!:"))
			continue
		}
		var key string
		key, field, _ = strings.Cut(field, "]")
		if index, err := strconv.ParseUint(key, 10, 31); err == nil {
			v = Item(v, int64(index))
		} else {
			v = Item(v, key)
		}
	}
	conversion, layout, _ := strings.Cut(field, ":")
	switch conversion {
	case "":
	case "!s", "!r", "!a":
		v = convert(v, conversion[1])
	default:
		Raise("Unknown conversion specifier %s", conversion)
	}
	return formatValue(v, f.expand(layout, depth+1))
}

func cutUntil(s *string, stops string) string {
	end := strings.IndexAny(*s+stops, stops)
	head := (*s)[:end]
	*s = (*s)[end:]
	return head
}

func (f *formatter) argument(name string) any {
	index, err := strconv.Atoi(name)
	switch {
	case name == "":
		index = f.automatic
		f.automatic++
	case err != nil || index < 0:
		return required(f.keywords, name)
	default:
		f.manual = true
	}
	if f.manual && f.automatic > 0 {
		Raise("cannot mix automatic field numbering and manual field specification")
	}
	if index >= len(f.positional) {
		Raise("Replacement index %d out of range for positional args tuple", index)
	}
	return f.positional[index]
}
