package output

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

const pprintWidth = 80

// pprint follows Python's pprint.pformat: a value stays on one line if it fits, and is otherwise broken up.
func pprint(data any, options Options) (string, error) {
	printer := prettyPrinter{step: 1}
	if options.Indent != nil && *options.Indent > 0 {
		printer.step = *options.Indent
	}
	return printer.format(sortDeep(data), 0, 0, true), nil
}

type prettyPrinter struct{ step int }

func sortDeep(data any) any {
	switch data := data.(type) {
	case []any:
		sorted := make([]any, len(data))
		for i, item := range data {
			sorted[i] = sortDeep(item)
		}
		return sorted
	case *value.Map:
		sorted := value.NewMap()
		for _, key := range sortedKeys(data) {
			sorted.Set(key, sortDeep(data.At(key)))
		}
		return sorted
	}
	return data
}

// format lays out data starting at a column, leaving room for the closing characters that will follow it.
func (p prettyPrinter) format(data any, column, closers int, outermost bool) string {
	flat := pyval.Repr(data)
	if utf8.RuneCountInString(flat) <= pprintWidth-column-closers {
		return flat
	}
	column += p.step
	var members []string
	following := func(count int) int {
		if len(members) == count-1 {
			return closers + 1
		}
		return 1
	}
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			members = append(members, p.format(item, column, following(len(data)), false))
		}
	case *value.Map:
		for key, item := range data.All() {
			label := pyval.Repr(key) + ": "
			members = append(members, label+p.format(item, column+utf8.RuneCountInString(label), following(data.Len()), false))
		}
	case string:
		if !outermost {
			return strings.Join(wrapString(data, column-p.step, closers), "\n"+strings.Repeat(" ", column-p.step))
		}
		if pieces := wrapString(data, 1, 1); len(pieces) > 1 {
			return "(" + strings.Join(pieces, "\n ") + ")"
		}
	}
	if len(members) == 0 {
		return flat
	}
	return flat[:1] + strings.Repeat(" ", p.step-1) + strings.Join(members, ",\n"+strings.Repeat(" ", column)) + flat[len(flat)-1:]
}

var wordAndSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S+\s*|\s+`) })

// wrapString cuts text into adjacent string literals, after each newline and between words.
func wrapString(text string, column, closers int) []string {
	var literals []string
	remaining := len(text)
	for line := range strings.Lines(text) {
		piece := ""
		for _, word := range wordAndSpace().FindAllString(line, -1) {
			room := pprintWidth - column
			if remaining -= len(word); remaining == 0 {
				room -= closers
			}
			if piece != "" && utf8.RuneCountInString(pyval.Repr(piece+word)) > room {
				literals, piece = append(literals, pyval.Repr(piece)), ""
			}
			piece += word
		}
		literals = append(literals, pyval.Repr(piece))
	}
	if len(literals) == 0 {
		return []string{"''"}
	}
	return literals
}
