package scenario

import (
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/document"
)

// YAML writes the scenario as a person would, without what reading it fills in. A value has its parameters filled in
// already, so they are left out, and so are the defects, whose controls set them.
func (s *Scenario) YAML() ([]byte, error) {
	written := *s
	written.Format, written.Params, written.Defects = Format, nil, nil
	if s.AnyTransport {
		written.Transports = nil
	}
	written.Nodes = maps.Clone(s.Nodes)
	for name, node := range written.Nodes {
		node.Name = name
		written.Nodes[name] = node.withoutImplied(s.DefaultMaster())
	}
	written.Checks = slices.Clone(s.Checks)
	for i, check := range written.Checks {
		if check.Name == check.DefaultName() {
			written.Checks[i].Name = ""
		}
	}
	root := document.Encode(&written)
	for i, step := range StepNodes(root) {
		dropIf(step, "name", impliedName(i))
		dropIf(step, "node", s.DefaultMaster())
	}
	root = document.Expand(root, escapeReference, &document.Problems{})
	if root == nil {
		return nil, errors.New("the scenario is too large to write")
	}
	return document.Text(root)
}

func (n Node) withoutImplied(defaultMaster string) Node {
	if n.Role == n.impliedRole() {
		n.Role = ""
	}
	if n.Prefix == defaultPrefix {
		n.Prefix = ""
	}
	if slices.Equal(n.Masters, []string{defaultMaster}) {
		n.Masters = nil
	}
	return n
}

func dropIf(mapping *yaml.Node, key, implied string) {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key && mapping.Content[i+1].Value == implied {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		}
	}
}

func escapeReference(node *yaml.Node) *yaml.Node {
	if reference.MatchString(node.Value) {
		node.Value = "$" + node.Value
	}
	return node
}
