package object

import (
	"slices"
	"strings"
)

// Binary applies one of + - * / // % and **.
func Binary(op string, a, b any) any {
	if IsNumber(a) && IsNumber(b) {
		return arithmetic(op, a, b)
	}
	if format, ok := AsText(a); ok && op == "%" {
		return Percent(format, b)
	}
	Defined(a, b)
	var result any
	switch {
	case op == "+":
		result = concatenate(a, b)
	case op == "*" && IsNumber(b):
		result = repeat(a, b)
	case op == "*" && IsNumber(a):
		result = repeat(b, a)
	case op == "-" && (isSetLike(a) && Iterable(b) || isSetLike(b) && Iterable(a)):
		result = setOperation("difference", Items(a), b)
	}
	if result == nil {
		Raise("unsupported operand type(s) for %s: '%s' and '%s'", op, TypeName(a), TypeName(b))
	}
	return result
}

func concatenate(a, b any) any {
	if TypeName(a) != TypeName(b) {
		if kind := TypeName(a); kind == "str" || kind == "list" || kind == "tuple" {
			Raise(`can only concatenate %s (not "%s") to %s`, kind, TypeName(b), kind)
		}
		return nil
	}
	switch a := a.(type) {
	case string, Markup:
		if IsMarkup(a) || IsMarkup(b) {
			return Markup(Join("", string(Escape(a)), string(Escape(b))))
		}
		return Join("", Text(a), Text(b))
	case Bytes:
		return Bytes(Join("", string(a), string(b.(Bytes))))
	case *List:
		CheckItems(Len(a) + Len(b))
		return NewList(slices.Concat(a.Items, Items(b)))
	case Tuple, Group:
		CheckItems(Len(a) + Len(b))
		return Tuple(slices.Concat(Items(a), Items(b)))
	}
	return nil
}

func repeat(sequence, times any) any {
	count := int(max(sliceBound(times), 0))
	switch s := sequence.(type) {
	case string:
		return Repeat(s, count)
	case Markup:
		return Markup(Repeat(string(s), count))
	case Bytes:
		return Bytes(Repeat(string(s), count))
	case *List:
		CheckItems(len(s.Items) * count)
		return NewList(slices.Repeat(s.Items, count))
	case Tuple:
		CheckItems(len(s) * count)
		return slices.Repeat(s, count)
	}
	return nil
}

// Repeat is strings.Repeat within the limit on texts. A negative count gives "".
func Repeat(s string, count int) string {
	count = max(0, min(count, MaxTextBytes+1))
	CheckText(len(s) * count)
	return strings.Repeat(s, count)
}

// Join is strings.Join within the limit on texts.
func Join(separator string, parts ...string) string {
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	CheckText(size)
	return strings.Join(parts, separator)
}

// Replace is strings.Replace within the limit on texts.
func Replace(s, old, replacement string, limit int) string {
	if len(replacement) > len(old) {
		count := strings.Count(s, old)
		if limit >= 0 {
			count = min(count, limit)
		}
		CheckText(len(s) + count*(len(replacement)-len(old)))
	}
	return strings.Replace(s, old, replacement, limit)
}

// IsMarkup reports whether v is marked safe.
func IsMarkup(v any) bool {
	_, ok := v.(Markup)
	return ok
}

// Escape makes v safe in HTML, unless it is marked so already.
func Escape(v any) Markup {
	if markup, ok := v.(Markup); ok {
		return markup
	}
	text := Str(v)
	for pair := range slices.Chunk([]string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;", `"`, "&#34;"}, 2) {
		text = Replace(text, pair[0], pair[1], -1)
	}
	return Markup(text)
}
