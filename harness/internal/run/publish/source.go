package publish

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// use is what a part of a scenario is for. Of a parameter's uses the highest counts.
type use int

const (
	// payload is handed to Salt or to a shell, and may quote a pillar value.
	payload use = iota + 1
	// source is pillar, or says where to get it, whether or not it was ever compiled.
	source
	// structure is saltsim's own: names, counts, times, and checks.
	structure
)

// payloadKeys are those under which the scenario language takes free text.
var payloadKeys = []string{"arg", "kwarg", "flags", "body", "path", "tgt", "shell", "salt-key", "setup", "config", "summary", "set"}

// withheldFile is a comment in YAML, Python and sh alike.
const withheldFile = "# " + record.WithheldMask + "]\n"

// visitor is shown each part of a scenario with its use. file is set for the mapping that describes one.
type visitor func(node *yaml.Node, u use, file bool)

func visit(node *yaml.Node, see visitor) {
	if node.Kind != yaml.MappingNode {
		if node.Kind == yaml.ScalarNode {
			see(node, structure, false)
		}
		for _, child := range node.Content {
			visit(child, see)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, part := pair[0].Value, pair[1]; {
		case key == "params":
		case key == "checks" || key == "until" || key == "wait":
			see(part, structure, false)
		case key == "nodes" && part.Kind == yaml.MappingNode:
			for node := range slices.Chunk(part.Content, 2) {
				visit(node[1], see)
			}
		case (key == "files" || key == "write") && part.Kind == yaml.MappingNode:
			visitEach(part, see, true)
		case (key == "config" || key == "kwarg") && part.Kind == yaml.MappingNode:
			visitEach(part, see, false)
		case key == "files" || key == "write":
			see(part, source, false)
		case slices.Contains(payloadKeys, key):
			see(part, payload, false)
		default:
			visit(part, see)
		}
	}
}

// visitEach takes a mapping whose keys are paths or names.
func visitEach(mapping *yaml.Node, see visitor, files bool) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, u := pair[0].Value, payload
		if name == "ext_pillar" || name == "pillar" || files && strings.Contains(name, pillarTree) && path.Base(name) != "top.sls" {
			u = source
		}
		see(pair[1], u, files && pair[1].Kind == yaml.MappingNode)
	}
}

// privateText is what the scenario says of its pillar's sources.
func privateText(filled *yaml.Node) string {
	var texts []string
	visit(filled, func(node *yaml.Node, u use, _ bool) {
		if u == source {
			texts = appendScalars(texts, node)
		}
	})
	return strings.Join(texts, "\n")
}

// cleaner takes pillar values out of a scenario, and leaves one that checks can be read from.
type cleaner struct {
	// text replaces the values that are known, and withhold all that may be one.
	text, withhold func(string) string
	// everyFile is set if any file may be a source of pillar.
	everyFile bool
	uses      map[string]use
	changed   bool
}

// header leaves the text as it was written if there is nothing to take out.
func (c *cleaner) header(header record.Header) record.Header {
	tree := scenario.Tree([]byte(header.Source), header.Params)
	c.uses = map[string]use{}
	for pair := range slices.Chunk(scenario.Field(tree, "params").Content, 2) {
		c.uses[pair[0].Value] = payload
	}
	visit(tree, c.part)
	params := maps.Clone(header.Params)
	for pair := range slices.Chunk(scenario.Field(tree, "params").Content, 2) {
		name, param := pair[0].Value, pair[1]
		u := c.uses[name]
		if _, overridden := params[name]; u != structure && c.scalars(param, u) && overridden {
			params[name] = asOverride(param)
		}
	}
	// Comments, and defaults that were overridden, are not in the tree.
	if !c.changed && !c.everyFile && !c.hasSourceParam() && c.text(header.Source) == header.Source {
		return header
	}
	dropComments(tree)
	text, _ := yaml.Marshal(tree) // It came from YAML.
	header.Source, header.Params = string(text), params
	return header
}

func (c *cleaner) hasSourceParam() bool {
	return slices.Contains(slices.Collect(maps.Values(c.uses)), source)
}

func (c *cleaner) part(node *yaml.Node, u use, file bool) {
	for _, text := range appendScalars(nil, node) {
		if name, isReference := strings.CutPrefix(text, "$"); isReference && c.uses[name] != 0 {
			c.uses[name] = max(c.uses[name], u)
		}
	}
	switch {
	case u == structure || file && !scenario.Field(node, "fixture").IsZero():
	case !file:
		c.scalars(node, u)
	case u == source || c.everyFile || c.scalars(node.Content[1], u):
		node.Content, c.changed = []*yaml.Node{textNode("text"), textNode(withheldFile)}, true
	}
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (c *cleaner) scalars(node *yaml.Node, u use) (changed bool) {
	for _, child := range node.Content {
		changed = c.scalars(child, u) || changed
	}
	if name, isReference := strings.CutPrefix(node.Value, "$"); node.Kind != yaml.ScalarNode || isReference && c.uses[name] != 0 {
		return changed
	}
	clean := c.text(node.Value)
	if u == source {
		clean = c.withhold(node.Value)
	}
	if clean == node.Value {
		return false
	}
	*node, c.changed = *textNode(clean), true
	return true
}

func asOverride(param *yaml.Node) string {
	if param.Kind == yaml.ScalarNode {
		return param.Value
	}
	dropComments(param)
	param.Style = yaml.FlowStyle
	text, _ := yaml.Marshal(param) // It came from YAML.
	return strings.TrimSpace(string(text))
}

func dropComments(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	for _, child := range node.Content {
		dropComments(child)
	}
}

// bare leaves out the options, files and arguments of a scenario that is not valid with masks in them.
func bare(header record.Header) record.Header {
	tree := scenario.Tree([]byte(header.Source), header.Params)
	parts := slices.Concat([]*yaml.Node{tree}, scenario.Field(tree, "nodes").Content)
	for _, step := range scenario.StepNodes(tree) {
		parts = append(parts, step.Content...)
	}
	for _, part := range parts {
		if part.Kind != yaml.MappingNode {
			continue
		}
		var kept []*yaml.Node
		for pair := range slices.Chunk(part.Content, 2) {
			if !slices.Contains([]string{"config", "files", "flags", "kwarg", "arg", "defects"}, pair[0].Value) {
				kept = append(kept, pair...)
			}
		}
		part.Content = kept
	}
	text, _ := yaml.Marshal(tree) // It came from YAML.
	header.Source = string(text)
	return header
}
