package object

import "strings"

const prettyWidth = 80

// Pretty is Python's pprint.pformat: sorted keys, and one member a line for what does not fit on one.
func Pretty(v any) string {
	Repr(v) // Raises for what is too large.
	var out strings.Builder
	pretty(&out, withSortedKeys(v, 0), 0, 0)
	return out.String()
}

func withSortedKeys(v any, depth int) any {
	checkDepth(depth)
	if dict, ok := v.(*Dict); ok {
		sorted := &Dict{}
		for _, pair := range sortedIfPossible(dict.Pairs()) {
			sorted.Set(pair.(Tuple)[0], withSortedKeys(pair.(Tuple)[1], depth+1))
		}
		return sorted
	}
	if kind := TypeName(v); kind != "list" && kind != "tuple" {
		return v
	}
	var items []any
	for _, item := range Items(v) {
		items = append(items, withSortedKeys(item, depth+1))
	}
	if TypeName(v) == "tuple" {
		return Tuple(items)
	}
	return NewList(items)
}

// pretty writes v at a column, leaving room after it for the brackets that will close there.
func pretty(out *strings.Builder, v any, column, closing int) {
	CheckText(out.Len())
	flat, kind := Repr(v), TypeName(v)
	switch {
	case Len(flat) <= prettyWidth-column-closing:
	case kind == "str":
		prettyText(out, Text(v), column, closing)
		return
	case kind == "dict" || kind == "list" || kind == "tuple":
		prettyMembers(out, v, flat, column+1, closing)
		return
	}
	out.WriteString(flat)
}

func prettyMembers(out *strings.Builder, v any, flat string, column, closing int) {
	items, end := Items(v), flat[len(flat)-1:]
	if end == ")" && len(items) == 1 {
		end = ",)"
	}
	out.WriteString(flat[:1])
	for i, item := range items {
		if i > 0 {
			out.WriteString(",\n" + strings.Repeat(" ", column))
		}
		label, after := "", 1
		if dict, ok := v.(*Dict); ok {
			label = Repr(item) + ": "
			item, _ = dict.Get(item)
		}
		if i == len(items)-1 {
			after = closing + len(end)
		}
		out.WriteString(label)
		pretty(out, item, column+Len(label), after)
	}
	out.WriteString(end)
}

// prettyText splits a long string into adjacent literals, at line ends and between words.
func prettyText(out *strings.Builder, text string, column, closing int) {
	outermost := column == 0
	if outermost {
		column, closing = 1, 1
	}
	var literals []string
	lines := SplitLines(text, true)
	for i, line := range lines {
		for current := ""; line != ""; {
			word := line[:len(line)-len(strings.TrimLeftFunc(strings.TrimLeftFunc(line, isNotSpace), IsSpace))]
			line = line[len(word):]
			room := prettyWidth - column
			if i == len(lines)-1 && line == "" {
				room -= closing
			}
			if current != "" && Len(Repr(current+word)) > room {
				literals, current = append(literals, Repr(current)), ""
			}
			if current += word; line == "" {
				literals = append(literals, Repr(current))
			}
		}
	}
	joined := Join("\n"+strings.Repeat(" ", column), literals...)
	if outermost && len(literals) > 1 {
		joined = "(" + joined + ")"
	} else if text == "" {
		joined = "''"
	}
	out.WriteString(joined)
}

func isNotSpace(r rune) bool { return !IsSpace(r) }
