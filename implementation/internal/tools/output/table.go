package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// table shows each list in the data as a grid. A list of maps gets its keys as column titles.
func table(data any, options Options) (string, error) {
	var text strings.Builder
	if !addTables(&text, data, 0) {
		return "", ErrShape
	}
	return options.Harmless(text.String()), nil
}

func addTables(text *strings.Builder, data any, indent int) (found bool) {
	switch data := data.(type) {
	case []any:
		addGrid(text, tableRows(data), indent+4)
		return true
	case *value.Map:
		margin := strings.Repeat(" ", indent)
		for _, key := range sortedKeys(data) {
			fmt.Fprintf(text, "%s%s:\n%s----------\n", margin, pyval.Str(key), margin)
			deeper := indent + 4
			if _, isList := data.At(key).([]any); isList {
				deeper = indent
			}
			found = addTables(text, data.At(key), deeper) || found
		}
	default:
		text.WriteString(Nested(data, indent, Options{}))
	}
	return found
}

func tableRows(list []any) [][]string {
	columns := value.NewMap()
	for _, item := range list {
		if record, isMap := item.(*value.Map); isMap {
			for key := range record.All() {
				columns.Set(key, nil)
			}
		}
	}
	names := sortedKeys(columns)
	var rows [][]string
	if len(names) > 0 {
		rows = append(rows, cells(names, columnTitle))
	}
	for _, item := range list {
		switch item := item.(type) {
		case *value.Map:
			rows = append(rows, cells(names, func(name any) string {
				if !item.Has(name) {
					return ""
				}
				return pyval.Str(item.At(name))
			}))
		case []any:
			rows = append(rows, cells(item, pyval.Str))
		default:
			rows = append(rows, []string{pyval.Str(item)})
		}
	}
	return rows
}

func cells(items []any, text func(any) string) []string {
	row := make([]string, len(items))
	for i, item := range items {
		row[i] = strings.ReplaceAll(text(item), "\n", " ")
	}
	return row
}

func columnTitle(key any) string {
	previous := ' '
	return strings.Map(func(r rune) rune {
		startsWord := !unicode.IsLetter(previous)
		previous = r
		if startsWord {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, strings.ReplaceAll(pyval.Str(key), "_", " "))
}

func addGrid(text *strings.Builder, rows [][]string, indent int) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for number, row := range rows {
		line := "|"
		for i, width := range widths {
			cell := ""
			if i < len(row) {
				cell = row[i]
			}
			// Python's str.center puts an odd space on the left only when the width is odd too.
			spare := width - utf8.RuneCountInString(cell)
			left := spare/2 + spare&width&1
			line += " " + strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left) + " |"
		}
		margin := strings.Repeat(" ", indent)
		rule := margin + strings.Repeat("-", utf8.RuneCountInString(line)) + "\n"
		if number == 0 {
			text.WriteString(rule)
		}
		text.WriteString(margin + line + "\n" + rule)
	}
}

// profile lists the states of a state run from the quickest to the slowest.
func profile(data any, options Options) (string, error) {
	type timing struct {
		name, function string
		duration       float64
	}
	minions, isMap := data.(*value.Map)
	if !isMap {
		return "", ErrShape
	}
	var timings []timing
	for _, run := range minions.All() {
		states, isMap := run.(*value.Map)
		if !isMap {
			return "", ErrShape
		}
		for tag, result := range states.All() {
			var state struct {
				Name     any     `salt:"name"`
				ID       any     `salt:"__id__"`
				Duration float64 `salt:"duration"`
			}
			if value.Decode(result, &state) != nil {
				return "", ErrShape
			}
			if state.Name == nil {
				state.Name = state.ID
			}
			parts := strings.Split(pyval.Str(tag), "_|-")
			timings = append(timings, timing{pyval.Str(state.Name), parts[0] + "." + parts[len(parts)-1], state.Duration})
		}
	}
	slices.SortFunc(timings, func(a, b timing) int {
		return cmp.Or(cmp.Compare(a.duration, b.duration), strings.Compare(a.name, b.name))
	})
	rows := [][]string{{"name", "mod.fun", "duration (ms)"}}
	for _, state := range timings {
		if name := []rune(state.name); len(name) > 60 {
			state.name = string(name[:57]) + "..."
		}
		rows = append(rows, []string{state.name, state.function, fmt.Sprintf("%13.4f", state.duration)})
	}
	var text strings.Builder
	addGrid(&text, rows, 4)
	return options.Harmless(text.String()), nil
}
