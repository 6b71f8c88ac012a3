package output

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

func jsonText(data any, options Options) (string, error) {
	style := pyval.JSONOptions{Indent: 4, Lenient: true}
	if options.Indent != nil {
		style.Indent, style.Multiline = max(*options.Indent, 0), *options.Indent >= 0
	} else if options.Config.OutputIndent.Pretty {
		style.SortKeys = true
	}
	return pyval.JSON(data, style)
}

func yamlText(data any, options Options) (string, error) {
	style := yamldoc.DumpOptions{Layout: yamldoc.Block, SortKeys: true}
	if options.Indent != nil {
		style.Indent = *options.Indent
		if style.Indent < 0 {
			style.Layout = yamldoc.Flow
		}
	}
	return yamldoc.Dump(data, style), nil
}

// txt starts every line of a result with its minion's id, which suits grep.
func txt(data any, _ Options) (string, error) {
	switch data := data.(type) {
	case string:
		return data, nil
	case *value.Map:
		var text strings.Builder
		for minion, result := range data.All() {
			lines := []string{pyval.Str(result)}
			if whole, isText := asText(result).(string); isText {
				lines = splitLines(whole)
			}
			for _, line := range lines {
				fmt.Fprintf(&text, "%s: %s\n", pyval.Str(minion), line)
			}
		}
		return text.String(), nil
	}
	return pprint(data, Options{})
}

func raw(data any, _ Options) (string, error) { return pyval.Str(data), nil }

func quiet(any, Options) (string, error) { return "", nil }

// valuesOnly drops the minions' ids and puts each value, or each member of a list, on a line.
func valuesOnly(data any, _ Options) (string, error) {
	results, isMap := data.(*value.Map)
	if !isMap {
		return "", ErrShape
	}
	var lines []string
	for _, result := range results.All() {
		members, isList := result.([]any)
		if !isList {
			members = []any{result}
		}
		for _, member := range members {
			lines = append(lines, pyval.Str(member))
		}
	}
	return strings.Join(lines, "\n"), nil
}
