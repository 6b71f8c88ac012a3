package document

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Anchors can describe far more than a file holds, and can refer to themselves.
const (
	maxNodes = 100_000
	maxDepth = 64
)

// Expand copies a tree with its aliases and merge keys resolved, and with each scalar passed through replace, if that
// is given. It returns nil if the copy would be too large.
func Expand(root *yaml.Node, replace func(scalar *yaml.Node) *yaml.Node, problems *Problems) *yaml.Node {
	e := expander{problems: problems, replace: replace}
	expanded := e.expand(root, 0)
	if e.tooBig {
		return nil
	}
	return expanded
}

type expander struct {
	problems *Problems
	replace  func(*yaml.Node) *yaml.Node
	nodes    int
	tooBig   bool
}

func (e *expander) expand(node *yaml.Node, depth int) *yaml.Node {
	e.nodes++
	if !e.tooBig && (e.nodes > maxNodes || depth > maxDepth) {
		e.tooBig = true
		e.problems.Add(node.Line, "the file expands to more than %d values or %d levels", maxNodes, maxDepth)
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
	case clone.Kind == yaml.ScalarNode && e.replace != nil:
		return e.replace(&clone)
	}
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
