package filters

import (
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func saltTextFilters() Table {
	return Table{
		"skip":                      func(any, *call) any { return "" },
		"to_bool":                   toBool,
		"to_num":                    toNumber,
		"str_to_num":                toNumber,
		"to_bytes":                  toBytes,
		"quote":                     onText(shellQuote),
		"regex_escape":              onText(func(s string, _ *call) string { return pyval.EscapeRegexp(s) }),
		"regex_search":              regexGroups((*pyval.Pattern).Search),
		"regex_match":               regexGroups((*pyval.Pattern).Match),
		"regex_replace":             onText(regexReplace),
		"contains_whitespace":       onText(func(s string, _ *call) bool { return strings.ContainsFunc(s, pyval.IsSpace) }),
		"human_to_bytes":            humanToBytes,
		"check_whitelist_blacklist": onText(isAllowed),
		"to_snake_case":             onText(snakeCase),
		"to_camelcase":              onText(camelCase),
		"path_join":                 onText(joinPath),
		"strftime":                  formatDate,
		"date_format":               formatDate,
		"method_call":               callMethod,
		"is_hex": func(v any, _ *call) any {
			text, _ := object.AsText(v)
			_, ok := object.ParseInt(text, 16)
			return ok
		},
	}
}

func toBool(v any, _ *call) any {
	switch object.TypeName(v) {
	case "str":
		return slices.Contains([]string{"yes", "1", "true"}, strings.ToLower(object.Text(v)))
	case "bool", "int":
		return object.Ordered(">", v, int64(0))
	}
	return !object.Hashable(v) && object.Truth(v)
}

func toNumber(v any, _ *call) any {
	if f, ok := v.(float64); ok {
		return object.Truncate(f)
	} else if object.IsNumber(v) {
		return object.Positive(v)
	} else if n, ok := object.ParseInt(object.Text(v), 10); ok {
		return n
	} else if f, ok := object.ParseFloat(object.Text(v)); ok {
		return f
	}
	return v
}

func toBytes(v any, c *call) any {
	if _, ok := v.(object.Bytes); ok {
		return v
	}
	return c.Rest("to_bytes").Invoke(object.Attr(object.Text(v), "encode"))
}

func shellQuote(s string, _ *call) string {
	unsafe := func(r rune) bool {
		return r > unicode.MaxASCII || !object.IsWordCharacter(r) && !strings.ContainsRune("@%+=:,./-", r)
	}
	if s != "" && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
}

// pattern compiles a regular expression with the flags that come next in the call.
func pattern(source string, c *call) *pyval.Pattern {
	var flags pyval.Flags
	if c.Flag("ignorecase") {
		flags |= pyval.IgnoreCase
	}
	if c.Flag("multiline") {
		flags |= pyval.Multiline
	}
	return object.Must(pyval.Regexp(source, flags))
}

func regexGroups(find func(*pyval.Pattern, string) (*pyval.Match, error)) object.Filter {
	return func(v any, c *call) any {
		m := object.Must(find(pattern(c.Text("rgx"), c), object.Text(v)))
		if m == nil {
			return nil
		}
		return object.Tuple(m.Groups[1:])
	}
}

func regexReplace(s string, c *call) string {
	source, replacement := c.Text("rgx"), c.Text("val")
	var out strings.Builder
	done := 0
	for _, m := range object.Must(pattern(source, c).FindAll(s, object.MaxItems+1)) {
		c.Engine.Step()
		out.WriteString(s[done:m.Start] + object.Must(m.Expand(replacement)))
		object.CheckText(out.Len())
		done = m.End
	}
	return out.String() + s[done:]
}

func humanToBytes(v any, c *call) any {
	text := strings.TrimSpace(object.Str(v))
	suffix := strings.TrimLeft(text, "0123456789.")
	amount, unit := toNumber(text[:len(text)-len(suffix)], nil), strings.TrimSpace(suffix)
	if fallback := c.TextOr("default_unit", "B"); unit == "" {
		unit = fallback
	}
	unit, base := strings.ToLower(unit), int64(1024)
	if c.Flag("handle_metric") && len(unit) == 2 {
		base = 1000
	}
	for power, prefix := range []string{"b", "k", "m", "g", "t", "p", "e", "z", "y"} {
		if object.IsNumber(amount) && (unit == prefix || power > 0 && (unit == prefix+"b" || unit == prefix+"ib")) {
			return toNumber(object.Binary("*", amount, object.Binary("**", base, int64(power))), nil)
		}
	}
	return int64(0)
}

func isAllowed(s string, c *call) bool {
	matches := func(patterns any) bool {
		return object.Truth(patterns) && slices.ContainsFunc(object.Texts(ensureSequence(patterns, nil)), func(expr string) bool {
			re, err := pyval.Regexp(`\A`+expr+`\Z`, 0)
			return pyval.Fnmatch(s, expr) || err == nil && re.Matches(s)
		})
	}
	allowed, denied := c.ArgOr("whitelist", nil), c.ArgOr("blacklist", nil)
	return !matches(denied) && (!object.Truth(allowed) || matches(allowed))
}

func snakeCase(s string, _ *call) string {
	letters := []rune(s)
	var out strings.Builder
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func camelCase(s string, c *call) string {
	words, upperFirst := strings.Split(s, "_"), c.Flag("uppercamel")
	for i, word := range words {
		if i > 0 || upperFirst {
			words[i] = object.Capitalize(word)
		}
	}
	return strings.Join(words, "")
}

func joinPath(root string, c *call) string {
	c.Keyword("use_posixpath")
	parts := []string{path.Clean(root)}
	for _, part := range c.Varargs() {
		parts = append(parts, path.Clean(object.Text(part)))
	}
	return path.Join(parts...)
}

func formatDate(v any, c *call) any {
	moment, isTime := v.(time.Time)
	if v == nil {
		moment = time.Now()
	} else if seconds, ok := asFloat(v); ok && math.Abs(seconds) < 1e12 {
		moment = time.UnixMicro(int64(math.Round(seconds * 1e6)))
	} else if !isTime {
		object.Raise("Unable to parse %s: give None for now, or seconds since 1970", object.Str(v))
	}
	return object.Strftime(moment, c.TextOr("format", "%Y-%m-%d"))
}

func callMethod(v any, c *call) any {
	rest := c.Rest(c.Text("f_name"))
	method, ok := object.OwnAttr(v, rest.Name)
	if !ok {
		return nil
	}
	return rest.Invoke(method)
}
