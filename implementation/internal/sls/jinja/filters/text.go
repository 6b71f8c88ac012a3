package filters

import (
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func textFilters() Table {
	return Table{
		"string":     onStr(func(s string, _ *call) string { return s }),
		"lower":      onStr(func(s string, _ *call) string { return strings.ToLower(s) }),
		"upper":      onStr(func(s string, _ *call) string { return object.Upper(s) }),
		"capitalize": onStr(func(s string, _ *call) string { return object.Capitalize(s) }),
		"center":     onStr(func(s string, c *call) string { return object.Center(s, c.IntOr("width", 80), " ") }),
		"trim":       onStr(func(s string, c *call) string { return object.Strip(s, c.ArgOr("chars", nil), true, true) }),
		"format":     onStr(format),
		"title":      title,
		"replace":    replace,
		"indent":     indent,
		"truncate":   truncate,
		"wordwrap":   onText(wordwrap),
		"pprint":     func(v any, _ *call) any { return object.Pretty(v) },
		"default":    withDefault,
		"d":          withDefault,
		"wordcount": func(v any, _ *call) any {
			return int64(len(strings.FieldsFunc(object.Str(v), func(r rune) bool { return !object.IsWordCharacter(r) })))
		},
		"attr": func(v any, c *call) any {
			name := c.Text("name")
			if found, ok := object.OwnAttr(v, name); ok {
				return found
			}
			return object.Missing(v, name)
		},
	}
}

func withDefault(v any, c *call) any {
	fallback, ifFalse := c.ArgOr("default_value", ""), c.Flag("boolean")
	if object.IsUndefined(v) || ifFalse && !object.Truth(v) {
		return fallback
	}
	return v
}

func format(s string, c *call) string {
	if len(c.Names) > 0 && len(c.Positional) > 0 {
		object.Raise("can't handle positional and keyword arguments at the same time")
	} else if len(c.Names) > 0 {
		return object.Percent(s, c.Kwargs())
	}
	return object.Percent(s, object.Tuple(c.Varargs()))
}

// title differs from str.title: only space, hyphens and opening brackets start a word.
func title(v any, _ *call) any {
	var out strings.Builder
	start := true
	for _, r := range object.Str(v) {
		if start {
			out.WriteString(object.Upper(string(r)))
		} else {
			out.WriteString(strings.ToLower(string(r)))
		}
		start = pyval.IsSpace(r) || strings.ContainsRune("-({[<", r)
	}
	return out.String()
}

func replace(v any, c *call) any {
	old, replacement, limit := c.Arg("old"), c.Arg("new"), c.IntOr("count", -1)
	if c.Engine.Autoescape() && (object.IsMarkup(v) || object.IsMarkup(old) || object.IsMarkup(replacement)) {
		v, old, replacement = object.Escape(v), object.Escape(old), object.Escape(replacement)
		return object.Markup(object.Replace(object.Str(v), object.Str(old), object.Str(replacement), limit))
	}
	return object.Replace(object.Str(v), object.Str(old), object.Str(replacement), limit)
}

func indent(v any, c *call) any {
	width := c.ArgOr("width", int64(4))
	margin, isText := object.AsText(width)
	if !isText {
		margin = object.Repeat(" ", object.Int(width))
	}
	first, blank := c.Flag("first"), c.Flag("blank")
	if older, ok := c.Keyword("indentfirst"); ok {
		first = object.Truth(older)
	}
	lines := object.SplitLines(object.Text(v)+"\n", false)
	object.CheckText(len(lines) * len(margin))
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = margin + line
		}
	}
	return like(v, object.Join("\n", lines...))
}

func truncate(v any, c *call) any {
	length, killWords, end, leeway := c.IntOr("length", 255), c.Flag("killwords"), c.TextOr("end", "..."), c.IntOr("leeway", 5)
	if length < object.Len(end) || leeway < 0 {
		object.Raise("expected length >= %d and leeway >= 0, got %d and %d", object.Len(end), length, leeway)
	}
	if object.Len(v)-leeway <= length {
		return v
	}
	head := object.Text(object.Slice(v, nil, int64(length-object.Len(end)), nil))
	if space := strings.LastIndexByte(head, ' '); space >= 0 && !killWords {
		head = head[:space]
	}
	return like(v, head+end)
}

func wordwrap(s string, c *call) string {
	options := pyval.WrapOptions{Width: c.IntOr("width", 79)}
	options.KeepLongWords = !object.Truth(c.ArgOr("break_long_words", true))
	separator := c.TextOr("wrapstring", "\n")
	options.KeepHyphenated = !object.Truth(c.ArgOr("break_on_hyphens", true))
	paragraphs := object.SplitLines(s, false)
	for i, paragraph := range paragraphs {
		paragraphs[i] = object.Join(separator, object.Must(pyval.Wrap(paragraph, options))...)
	}
	return object.Join(separator, paragraphs...)
}
