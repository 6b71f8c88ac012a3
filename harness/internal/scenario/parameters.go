package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// reference matches $name, and $$name, which stands for the text $name.
var reference = regexp.MustCompile(`^\$+[a-z][a-z0-9_-]*$`)

// parameters returns the file's parameters with the overrides applied. An override keeps its default's type.
func parameters(root *yaml.Node, overrides map[string]string, problems *document.Problems) map[string]*yaml.Node {
	params := map[string]*yaml.Node{}
	if section := Field(root, "params"); section.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(section.Content, 2) {
			params[pair[0].Value] = pair[1]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		standard, ok := params[name]
		if !ok {
			problems.Add(0, "%v", suggest.Unknown("parameter", name, slices.Collect(maps.Keys(params))))
			continue
		}
		given := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: overrides[name], Style: yaml.DoubleQuotedStyle}
		var parsed yaml.Node
		if standard.ShortTag() != "!!str" && yaml.Unmarshal([]byte(given.Value), &parsed) == nil && len(parsed.Content) == 1 {
			given = document.Expand(parsed.Content[0], nil, problems)
		}
		if given == nil || document.TypeOf(given) != document.TypeOf(standard) && (given.ShortTag() != "!!int" || standard.ShortTag() != "!!float") {
			problems.Add(standard.Line, "parameter %s takes %s, not %q", name, document.TypeOf(standard), overrides[name])
			continue
		}
		given.Line = standard.Line
		*standard = *given
	}
	return params
}

// substitute copies a tree with its references to parameters filled in.
func substitute(root *yaml.Node, params map[string]*yaml.Node, problems *document.Problems) *yaml.Node {
	return document.Expand(root, func(node *yaml.Node) *yaml.Node {
		if !reference.MatchString(node.Value) {
			return node
		}
		name := node.Value[1:]
		param, known := params[name]
		switch {
		case strings.HasPrefix(name, "$"):
			node.Value = name
		case !known:
			problems.Add(node.Line, "%v", suggest.Unknown("parameter", name, slices.Collect(maps.Keys(params))))
			node.Tag = document.TagReported
		default:
			line := node.Line
			*node = *param
			node.Line = line
		}
		return node
	}, problems)
}
