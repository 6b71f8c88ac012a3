package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Anchors can describe far more than a file holds, and can refer to themselves.
const (
	maxNodes = 100_000
	maxDepth = 64
)

var reference = regexp.MustCompile(`^\$+[a-z][a-z0-9_-]*$`)

// expander copies a YAML tree with its aliases, merge keys and $parameters resolved.
type expander struct {
	problems *Problems
	params   map[string]*yaml.Node
	nodes    int
	tooBig   bool
}

func (e *expander) expand(node *yaml.Node, depth int) *yaml.Node {
	if e.nodes++; !e.tooBig && (e.nodes > maxNodes || depth > maxDepth) {
		e.tooBig = true
		e.problems.add(node.Line, "the scenario expands to more than %d values or %d levels", maxNodes, maxDepth)
	}
	if e.tooBig {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1)
	}
	clone := *node
	clone.Anchor, clone.Content = "", nil
	for _, child := range node.Content {
		clone.Content = append(clone.Content, e.expand(child, depth+1))
	}
	switch {
	case clone.Kind == yaml.MappingNode:
		clone.Content = merged(clone.Content)
	case e.params != nil && clone.Kind == yaml.ScalarNode && reference.MatchString(clone.Value):
		return e.substitute(&clone)
	}
	return &clone
}

func (e *expander) substitute(node *yaml.Node) *yaml.Node {
	name := node.Value[1:]
	if strings.HasPrefix(name, "$") {
		node.Value = name
		return node
	}
	param, ok := e.params[name]
	if !ok {
		e.problems.add(node.Line, "%v", suggest.Unknown("parameter", name, slices.Collect(maps.Keys(e.params))))
		node.Tag = tagReported
		return node
	}
	clone := *param
	clone.Line = node.Line
	return &clone
}

// merged replaces each `<<` entry of a mapping with the entries that the mapping lacks.
func merged(content []*yaml.Node) []*yaml.Node {
	var own, inherited []*yaml.Node
	for pair := range slices.Chunk(content, 2) {
		if pair[0].ShortTag() != "!!merge" {
			own = append(own, pair...)
		} else if pair[1].Kind == yaml.MappingNode {
			inherited = append(inherited, pair[1].Content...)
		} else {
			for _, source := range pair[1].Content {
				if source.Kind == yaml.MappingNode {
					inherited = append(inherited, source.Content...)
				}
			}
		}
	}
	for pair := range slices.Chunk(inherited, 2) {
		if lookUp(own, pair[0].Value) == nil {
			own = append(own, pair...)
		}
	}
	return own
}

func lookUp(content []*yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// parameters returns the file's parameters with the overrides applied. An override keeps its default's type.
func parameters(root *yaml.Node, overrides map[string]string, problems *Problems) map[string]*yaml.Node {
	params := map[string]*yaml.Node{}
	if section := lookUp(root.Content, "params"); section != nil && section.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(section.Content, 2) {
			params[pair[0].Value] = pair[1]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		standard, ok := params[name]
		if !ok {
			problems.add(0, "%v", suggest.Unknown("parameter", name, slices.Collect(maps.Keys(params))))
			continue
		}
		given := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: overrides[name], Style: yaml.DoubleQuotedStyle}
		var document yaml.Node
		if standard.ShortTag() != "!!str" && yaml.Unmarshal([]byte(given.Value), &document) == nil && len(document.Content) == 1 {
			given = (&expander{problems: problems}).expand(document.Content[0], 0)
		}
		if kindOf(given) != kindOf(standard) && (given.ShortTag() != "!!int" || standard.ShortTag() != "!!float") {
			problems.add(standard.Line, "parameter %s takes %s, not %q", name, kindOf(standard), overrides[name])
			continue
		}
		given.Line = standard.Line
		*standard = *given
	}
	return params
}
