package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

func nested(data any, options Options) (string, error) {
	indent := options.Config.NestedIndent
	return Nested(data, indent, options), nil
}

// Nested lays out data as Salt's default outputter does, starting at an indent. Every line ends with a newline.
func Nested(data any, indent int, options Options) string {
	tree := nestedTree{options: options, colors: options.Palette()}
	tree.keyColor, tree.listColor = tree.colors.Cyan, tree.colors.Green
	if options.Retcode != 0 {
		tree.keyColor, tree.listColor = tree.colors.Red, tree.colors.Red
	}
	tree.add(data, indent, "")
	return tree.text.String()
}

type nestedTree struct {
	text                strings.Builder
	options             Options
	colors              Palette
	keyColor, listColor string
}

func (t *nestedTree) line(indent int, color, content, suffix string) {
	for _, part := range []string{strings.Repeat(" ", indent), color, t.options.Harmless(content), t.colors.End, suffix, "\n"} {
		t.text.WriteString(part)
	}
}

func (t *nestedTree) add(data any, indent int, bullet string) {
	switch data := asText(data).(type) {
	case string:
		for _, line := range splitLines(data) {
			t.line(indent, t.colors.Green, bullet+line, "")
			bullet = strings.Repeat(" ", len(bullet))
		}
	case []any:
		for _, item := range data {
			t.addItem(item, indent)
		}
	case *value.Map:
		if indent > 0 {
			t.line(indent, t.keyColor, "----------", "")
		}
		for _, key := range sortedKeys(data) {
			t.line(indent, t.keyColor, pyval.Str(key), ":")
			t.add(data.At(key), indent+4, "")
		}
	default:
		t.line(indent, t.colors.LightYellow, bullet+pyval.Str(data), "")
	}
}

func (t *nestedTree) addItem(item any, indent int) {
	switch item.(type) {
	case []any, *value.Map:
		t.line(indent, t.listColor, "|_", "")
		t.add(item, indent+2, "")
	default:
		t.add(item, indent, "- ")
	}
}

// asText turns bytes that are UTF-8 into a string, and leaves everything else alone.
func asText(data any) any {
	if raw, isBytes := data.([]byte); isBytes && utf8.Valid(raw) {
		return string(raw)
	}
	return data
}

// sortedKeys falls back on the keys' text when their types have no common order.
func sortedKeys(m *value.Map) []any {
	if keys, err := pyval.SortedKeys(m); err == nil {
		return keys
	}
	keys := slices.Clone(m.Keys())
	slices.SortStableFunc(keys, func(a, b any) int { return strings.Compare(pyval.Str(a), pyval.Str(b)) })
	return keys
}

func splitLines(text string) []string { return slices.Collect(pyval.Lines(text, false)) }

// noReturn shows, in red, why minions have no result.
func noReturn(data any, options Options) (string, error) {
	reasons, isMap := data.(*value.Map)
	if !isMap {
		return "", ErrShape
	}
	tree := nestedTree{options: options, colors: options.Palette()}
	for _, minion := range sortedKeys(reasons) {
		reason, isText := reasons.At(minion).(string)
		if !isText {
			return "", ErrShape
		}
		tree.line(0, tree.colors.Cyan, pyval.Str(minion), ":")
		for line := range strings.SplitSeq(reason, "\n") {
			tree.line(0, tree.colors.Red, "    "+line, "")
		}
	}
	return tree.text.String(), nil
}
