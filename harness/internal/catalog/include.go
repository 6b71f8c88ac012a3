package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

const (
	includeKey = "include"
	maxParts   = 100
)

// ownKeys say what one scenario is, so another that includes it does not take them.
var ownKeys = []string{"format", "name", "summary", "upstream", "defects", includeKey}

// includer joins a scenario with the files that it includes.
type includer struct {
	// dir is the scenario's folder, from which all fixtures are then named.
	dir      string
	problems *document.Problems
}

// withIncludes makes a source whole, so that a record of it needs no other file.
func (src Source) withIncludes() (Source, error) {
	problems := &document.Problems{File: src.Path}
	root := document.Parse(src.Text, "a mapping", &document.Problems{})
	if document.Lookup(root, includeKey) == nil {
		return src, nil
	}
	self, _ := filepath.Abs(src.Path) // Without it, a file that includes itself is found a round later.
	src.tree = includer{src.Dir, problems}.resolve(root, src.Dir, []string{self})
	src.parts = problems.Parts
	if err := problems.Err(); err != nil {
		return src, err
	}
	text, err := yaml.Marshal(src.tree)
	src.Text = text
	return src, err
}

// resolve gives a mapping over those that it includes. within has the files that lead to it.
func (i includer) resolve(own *yaml.Node, dir string, within []string) *yaml.Node {
	var names []string
	list := scenario.Field(own, includeKey)
	if list.Kind == yaml.ScalarNode && list.ShortTag() == "!!str" {
		names = []string{list.Value}
	} else if !list.IsZero() {
		document.Decoder{Problems: i.problems}.Decode(list, &names, includeKey)
	}
	joined := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if part, err := i.read(name, within); err != nil {
			i.problems.Add(list.Line, "include: %v", err)
		} else if part != nil {
			joined = join(joined, document.Without(part, ownKeys...), 0)
		}
	}
	return join(joined, document.Without(own, includeKey), 0)
}

// read gives nothing for a file that has been included already, or whose problems it has reported.
func (i includer) read(name string, within []string) (*yaml.Node, error) {
	whole, err := filepath.Abs(name)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(within, whole):
		return nil, fmt.Errorf("%s includes itself", name)
	case slices.Contains(i.problems.Parts, name):
		return nil, nil
	case len(i.problems.Parts) == maxParts:
		return nil, fmt.Errorf("a scenario may include %d files", maxParts)
	}
	text, err := readText(name)
	if err != nil {
		return nil, err
	}
	part := document.ParsePart(name, text, "a mapping with some of a scenario's keys", i.problems)
	if part == nil || !document.HasFormat(part, scenario.Format, i.problems) {
		return nil, nil
	}
	i.rebase(part, filepath.Dir(name))
	return i.resolve(part, filepath.Dir(name), append(slices.Clip(within), whole)), nil
}

// rebase renames the fixtures and profiles that lie beside a part, so that they are found from the scenario.
func (i includer) rebase(part *yaml.Node, dir string) {
	var names, lists []*yaml.Node
	for node := range slices.Chunk(scenario.Field(part, "nodes").Content, 2) {
		names, lists = append(names, scenario.Field(node[1], "profile")), append(lists, scenario.Field(node[1], "files"))
	}
	for _, step := range scenario.StepNodes(part) {
		lists = append(lists, scenario.Field(step, "write"))
	}
	for _, files := range append(lists, scenario.Field(part, "files")) {
		for _, file := range files.Content {
			names = append(names, scenario.Field(file, "fixture"))
		}
	}
	for _, name := range names {
		beside := filepath.Join(dir, name.Value)
		if _, err := os.Stat(beside); err != nil || name.Value == "" || filepath.IsAbs(name.Value) {
			continue
		}
		if relative, err := filepath.Rel(i.dir, beside); err == nil {
			beside = relative
		}
		name.Value = beside
	}
}

// join lays one mapping over another. Steps, checks and tags are added, and a file or a parameter is replaced whole.
func join(below, above *yaml.Node, depth int) *yaml.Node {
	joined := document.Without(above)
	joined.Style = 0
	for pair := range slices.Chunk(below.Content, 2) {
		key, lower, upper := pair[0].Value, pair[1], document.Lookup(joined, pair[0].Value)
		switch {
		case upper == nil:
			joined.Content = append(joined.Content, pair...)
		case upper.ShortTag() == "!!null" && lower.Kind != yaml.ScalarNode:
			*upper = *lower
		case upper.Kind != lower.Kind:
		case upper.Kind == yaml.SequenceNode && depth == 0 && key != "transports":
			upper.Content = slices.Concat(lower.Content, upper.Content)
		case upper.Kind == yaml.MappingNode && (key == "files" && depth <= 2 || key == "params" && depth == 0):
			upper.Content = append(document.Without(lower, keysOf(upper)...).Content, upper.Content...)
		case upper.Kind == yaml.MappingNode:
			*upper = *join(lower, upper, depth+1)
		}
	}
	return joined
}

func keysOf(mapping *yaml.Node) (keys []string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		keys = append(keys, pair[0].Value)
	}
	return keys
}

// Join writes the scenario that has each of some parts over those before it, as if it included them.
func Join(parts ...string) ([]byte, error) {
	joined, problems := &yaml.Node{Kind: yaml.MappingNode}, &document.Problems{File: "a part"}
	for _, text := range parts {
		if part := document.Parse([]byte(text), "a mapping", problems); part != nil {
			joined = join(joined, part, 0)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	// In the order in which people write them.
	order := []string{"format", "name", "summary", "transports", "patience", "nodes", "files", "steps", "checks"}
	pairs := slices.Collect(slices.Chunk(joined.Content, 2))
	slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return slices.Index(order, a[0].Value) - slices.Index(order, b[0].Value) })
	joined.Content = slices.Concat(pairs...)
	return document.Text(joined)
}
