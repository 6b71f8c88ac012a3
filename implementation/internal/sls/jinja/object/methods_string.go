package object

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

func stringMethod(s, name string) func(*Call) any {
	if convert := caseConversion(name); convert != nil {
		return func(*Call) any { return convert(s) }
	}
	if holds := textProperty(name); holds != nil {
		return func(*Call) any { return holds(s) }
	}
	switch name {
	case "split", "rsplit":
		return func(c *Call) any {
			return Strings(split(s, c.ArgOr("sep", nil), c.IntOr("maxsplit", -1), name == "rsplit"))
		}
	case "splitlines":
		return func(c *Call) any { return Strings(SplitLines(s, c.Flag("keepends"))) }
	case "partition", "rpartition":
		return func(c *Call) any { return partition(s, c.Text("sep"), name == "rpartition") }
	case "strip", "lstrip", "rstrip":
		return func(c *Call) any { return Strip(s, c.ArgOr("chars", nil), name != "rstrip", name != "lstrip") }
	case "removeprefix":
		return func(c *Call) any { return strings.TrimPrefix(s, c.Text("prefix")) }
	case "removesuffix":
		return func(c *Call) any { return strings.TrimSuffix(s, c.Text("suffix")) }
	case "startswith":
		return func(c *Call) any { return hasAffix(s, c, strings.HasPrefix) }
	case "endswith":
		return func(c *Call) any { return hasAffix(s, c, strings.HasSuffix) }
	case "find", "rfind", "index", "rindex", "count":
		return func(c *Call) any { return search(s, name, c) }
	case "replace":
		return func(c *Call) any { return Replace(s, c.Text("old"), c.Text("new"), c.IntOr("count", -1)) }
	case "join":
		return func(c *Call) any { return Join(s, Texts(c.Arg("iterable"))...) }
	case "format":
		return func(c *Call) any { return Format(s, c.Varargs(), c.Kwargs()) }
	case "format_map":
		return func(c *Call) any { return Format(s, nil, DictOf(c.Arg("mapping"))) }
	case "ljust":
		return func(c *Call) any { return pad(s, c.Int("width"), fillOf(c), '<') }
	case "rjust":
		return func(c *Call) any { return pad(s, c.Int("width"), fillOf(c), '>') }
	case "center":
		return func(c *Call) any { return Center(s, c.Int("width"), fillOf(c)) }
	case "zfill":
		return func(c *Call) any { return pad(s, c.Int("width"), "0", '=') }
	case "expandtabs":
		return func(c *Call) any { return expandTabs(s, c.IntOr("tabsize", 8)) }
	case "encode":
		return func(c *Call) any { return Bytes(transcode(s, c, true)) }
	}
	return nil
}

func bytesMethod(b Bytes, name string) func(*Call) any {
	switch name {
	case "decode":
		return func(c *Call) any { return transcode(string(b), c, false) }
	case "hex":
		return func(*Call) any { return hex.EncodeToString([]byte(b)) }
	}
	return nil
}

// DictOf returns v, which must be a dict.
func DictOf(v any) *Dict {
	d, ok := v.(*Dict)
	if !ok {
		Defined(v)
		Raise("expected a mapping, got '%s'", TypeName(v))
	}
	return d
}

// Texts returns the items of v, which must all be strings.
func Texts(v any) []string {
	items := Items(v)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Text(item)
	}
	return texts
}

// Strip removes the given characters, or white space if chars is nil, from either end.
func Strip(s string, chars any, left, right bool) string {
	unwanted := pyval.IsSpace
	if chars != nil {
		set := Text(chars)
		unwanted = func(r rune) bool { return strings.ContainsRune(set, r) }
	}
	if left {
		s = strings.TrimLeftFunc(s, unwanted)
	}
	if right {
		s = strings.TrimRightFunc(s, unwanted)
	}
	return s
}

func split(s string, separator any, limit int, fromRight bool) []string {
	var parts []string
	for ; ; limit-- {
		CheckItems(len(parts))
		if separator == nil {
			if s = Strip(s, nil, !fromRight, fromRight); s == "" {
				break
			}
		}
		start, end := findSeparator(s, separator, fromRight)
		if start < 0 || limit == 0 {
			parts = append(parts, s)
			break
		}
		if fromRight {
			parts, s = append(parts, s[end:]), s[:start]
		} else {
			parts, s = append(parts, s[:start]), s[end:]
		}
	}
	if fromRight {
		slices.Reverse(parts)
	}
	return parts
}

// findSeparator locates a text, or for nil one character of white space.
func findSeparator(s string, separator any, fromRight bool) (start, end int) {
	if separator == nil {
		start = strings.IndexFunc(s, pyval.IsSpace)
		if fromRight {
			start = strings.LastIndexFunc(s, pyval.IsSpace)
		}
		_, size := utf8.DecodeRuneInString(s[max(start, 0):])
		return start, start + size
	}
	text := Text(separator)
	if text == "" {
		Raise("empty separator")
	}
	start = strings.Index(s, text)
	if fromRight {
		start = strings.LastIndex(s, text)
	}
	return start, start + len(text)
}

func partition(s, separator string, fromRight bool) Tuple {
	switch start, end := findSeparator(s, separator, fromRight); {
	case start >= 0:
		return Tuple{s[:start], separator, s[end:]}
	case fromRight:
		return Tuple{"", "", s}
	}
	return Tuple{s, "", ""}
}

// SplitLines is str.splitlines.
func SplitLines(s string, keepEnds bool) []string {
	var lines []string
	for line := range pyval.Lines(s, keepEnds) {
		CheckItems(len(lines))
		lines = append(lines, line)
	}
	return lines
}

// window takes a method's start and end arguments. It is not ok if they leave no place even for an empty match.
func window(s string, c *Call) (part string, offset int64, ok bool) {
	start, end := c.ArgOr("start", nil), c.ArgOr("end", nil)
	if start == nil && end == nil {
		return s, 0, true
	}
	r := sliceIndexes(Len(s), start, end, nil)
	return Text(Slice(s, start, end, nil)), r.Start, r.Start <= r.Stop && (start == nil || sliceBound(start) <= r.Stop)
}

func hasAffix(s string, c *Call, has func(s, affix string) bool) bool {
	wanted := c.Arg("affix")
	affixes, isTuple := wanted.(Tuple)
	if !isTuple {
		affixes = Tuple{wanted}
	}
	part, _, ok := window(s, c)
	return slices.ContainsFunc(affixes, func(affix any) bool { return has(part, Text(affix)) && ok })
}

func search(s, method string, c *Call) int64 {
	wanted := c.Text("sub")
	part, offset, ok := window(s, c)
	at := strings.Index(part, wanted)
	if method[0] == 'r' {
		at = strings.LastIndex(part, wanted)
	}
	switch found := ok && at >= 0; {
	case found && method == "count":
		return int64(strings.Count(part, wanted))
	case found:
		return offset + int64(Len(part[:at]))
	case method == "count":
		return 0
	case strings.HasSuffix(method, "index"):
		Raise("substring not found")
	}
	return -1
}

func fillOf(c *Call) string {
	fill := c.TextOr("fillchar", " ")
	if Len(fill) != 1 {
		Raise("The fill character must be exactly one character long")
	}
	return fill
}

// Center is str.center, which puts an odd space on the left only in an odd width.
func Center(s string, width int, fill string) string {
	margin := max(width-Len(s), 0)
	left := margin/2 + margin&width&1
	return Repeat(fill, left) + s + Repeat(fill, margin-left)
}

func expandTabs(s string, size int) string {
	var out strings.Builder
	column := 0
	for _, r := range s {
		switch r {
		case '\t':
			if size > 0 {
				out.WriteString(Repeat(" ", size-column%size))
				CheckText(out.Len())
			}
			column = 0
			continue
		case '\n', '\r':
			column = -1
		}
		out.WriteRune(r)
		column++
	}
	return out.String()
}

// transcode is str.encode or bytes.decode.
func transcode(s string, c *Call, encode bool) string {
	encoding, onError := c.TextOr("encoding", "utf-8"), c.TextOr("errors", "strict")
	highest, known := map[string]rune{"utf8": unicode.MaxRune, "ascii": 0x7f, "latin1": 0xff, "iso88591": 0xff}[strings.
		ToLower(strings.NewReplacer("-", "", "_", "").Replace(encoding))]
	if !known {
		Raise("the encoding '%s' is not available; there are utf-8, ascii and latin-1", encoding)
	}
	singleBytes := highest <= 0xff
	var out []byte
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		valid := r != utf8.RuneError || size > 1
		if singleBytes && !encode {
			r, size, valid = rune(s[0]), 1, true
		}
		s = s[size:]
		switch {
		case valid && r <= highest && singleBytes && encode:
			out = append(out, byte(r))
		case valid && r <= highest:
			out = utf8.AppendRune(out, r)
		case onError == "replace" && encode:
			out = append(out, '?')
		case onError == "replace":
			out = utf8.AppendRune(out, utf8.RuneError)
		case onError != "ignore":
			Raise("the '%s' codec cannot convert the character %#x", encoding, r)
		}
	}
	return string(out)
}
