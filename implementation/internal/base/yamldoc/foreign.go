package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// LoadForeign reads another program's file in order to write it back with Dump. It follows YAML 1.1 where Salt's own
// files do not: a leading zero makes a number octal. What a Salt value cannot hold becomes a pyval.Verbatim.
func LoadForeign(data []byte, filename string) (any, error) {
	return load(data, builder{filename: filename, maxValues: MaxAliasedValues, maxBytes: MaxAliasedBytes, foreign: true})
}

// foreignNode builds the nodes that LoadForeign reads otherwise than Load, and reports whether n is one.
func (b *builder) foreignNode(n *yaml.Node, tag string, depth int) (v any, differs bool, err error) {
	if n.Kind == yaml.ScalarNode {
		v, differs = foreignScalar(n.Value, tag, n.Style == 0)
		return v, differs, nil
	}
	if tag != "!!set" && tag != "!!omap" && tag != "!!pairs" {
		return nil, false, nil
	}
	untagged := *n
	untagged.Style &^= yaml.TaggedStyle
	members, err := b.build(&untagged, depth)
	return pyval.Verbatim{Tag: strings.TrimPrefix(tag, "!!"), Members: members}, true, err
}

func foreignScalar(text, tag string, plain bool) (v any, differs bool) {
	switch {
	case tag == "!!timestamp" || plain && dateForm(text):
		return pyval.Verbatim{Tag: "timestamp", Text: text}, true
	case (plain || tag == "!!int") && intForm(text):
		signed := text
		if text[0] == '0' { // with a sign, Salt reads it as octal too
			signed = "+" + text
		}
		if n, ok := parseInt(signed); ok {
			return n, true
		}
		return pyval.Verbatim{Tag: "int", Text: text}, true
	case (plain || tag == "!!float") && floatForm(text):
		if f, ok := parseFloat(text); ok {
			return pyval.KeepDigits(f.(float64), text), true
		}
	}
	return nil, false
}
