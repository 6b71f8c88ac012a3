package scenario

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/document"
)

// Tree is a scenario's YAML with anchors resolved and with the overrides in place of their parameters' defaults.
// References to parameters are still there. It is nil if the text is not a scenario.
func Tree(text []byte, overrides map[string]string) *yaml.Node {
	problems := &document.Problems{}
	root := document.Parse(text, whatItIs, problems)
	if root != nil {
		parameters(root, overrides, problems)
	}
	return root
}

// Filled returns a copy of a Tree with its parameters filled in.
func Filled(tree *yaml.Node) *yaml.Node {
	problems := &document.Problems{}
	return substitute(tree, parameters(tree, nil, problems), problems)
}

// Field returns what a mapping has under a key, or an empty node.
func Field(mapping *yaml.Node, key string) *yaml.Node {
	return cmp.Or(document.Lookup(mapping, key), &yaml.Node{})
}

// StepNodes lists the steps of a scenario or of a group, in the order of AllSteps.
func StepNodes(parent *yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, step := range slices.Concat(Field(parent, "steps").Content, Field(parent, "parallel").Content) {
		all = append(append(all, StepNodes(step)...), step)
	}
	return all
}

// Expectations gives each check and each `until` as it is written, in nested lists of text, whatever its layout.
func Expectations(text []byte, overrides map[string]string) (checks, untils []any) {
	tree := Tree(text, overrides)
	if tree == nil {
		return nil, nil
	}
	root := Filled(tree)
	for _, c := range Field(root, "checks").Content {
		checks = append(checks, outline(c))
	}
	for _, step := range StepNodes(root) {
		if until := Field(step, "until"); !until.IsZero() {
			untils = append(untils, outline(until))
		}
	}
	return checks, untils
}

func outline(node *yaml.Node) []any {
	parts := []any{node.ShortTag(), node.Value}
	for _, child := range node.Content {
		parts = append(parts, outline(child))
	}
	return parts
}
