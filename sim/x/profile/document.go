package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

var markdownFence = regexp.MustCompile("(?m)^```")

// document collects the problems of one file.
type document struct {
	name     string
	problems []problem
}

type problem struct {
	line    int
	message string
}

func (d *document) err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, p := range slices.Compact(d.problems) {
		all = append(all, fmt.Errorf("%s:%d: %s", d.name, p.line, p.message))
	}
	return errors.Join(all...)
}

// entry is a value as Salt's YAML reads it, so that grains mean what they do in /etc/salt/grains, with its place.
type entry struct {
	doc   *document
	key   string
	line  int
	value any
	node  *yaml.Node
}

// load also refuses repeated keys, and aliases that loop or expand without bound.
func (d *document) load(text []byte) (entry, error) {
	if len(text) > MaxFileSize {
		return entry{}, fmt.Errorf("%s:1: the file is larger than %d bytes", d.name, MaxFileSize)
	}
	data, err := saltyaml.Load(text, d.name)
	if fence := markdownFence.FindIndex(text); err != nil && fence != nil {
		err = fmt.Errorf("%w (line %d is a Markdown fence)", err, 1+bytes.Count(text[:fence[0]], []byte("\n")))
	}
	root := entry{doc: d, key: "profile", line: 1, value: data, node: &yaml.Node{}}
	var tree yaml.Node
	if err == nil && yaml.Unmarshal(text, &tree) == nil && len(tree.Content) == 1 {
		root.node = tree.Content[0]
	}
	return root, err
}

func (e entry) fail(format string, args ...any) {
	e.doc.problems = append(e.doc.problems, problem{e.line, e.key + ": " + fmt.Sprintf(format, args...)})
}

func (e entry) expected(what string) {
	got := "nothing"
	switch v := e.value.(type) {
	case nil:
	case *value.Map:
		got = "a mapping"
	case []any:
		got = "a list"
	case string:
		got = fmt.Sprintf("%.60q", v)
		if _, err := strconv.ParseFloat(v, 64); err == nil && e.node.Style != 0 {
			got += ", which its quotes make text"
		}
	default:
		got = cmp.Or(e.node.Value, fmt.Sprint(v))
	}
	e.fail("expected %s, got %s", what, got)
}

// mapping reads nothing as an empty mapping.
func (e entry) mapping() *value.Map {
	m, ok := e.value.(*value.Map)
	if !ok && e.value != nil {
		e.expected("a mapping")
	}
	return m
}

func (e entry) entries() []entry {
	var entries []entry
	for key, item := range e.mapping().All() {
		child := entry{doc: e.doc, key: fmt.Sprint(key), line: e.line, value: item, node: &yaml.Node{}}
		if name, node := find(e.node, child.key); name != nil {
			child.line, child.node = name.Line, resolved(node)
		}
		entries = append(entries, child)
	}
	return entries
}

// fields returns the entries of a mapping that may have only the given keys.
func (e entry) fields(known ...string) map[string]entry {
	fields := map[string]entry{}
	for _, child := range e.entries() {
		if slices.Contains(known, child.key) {
			fields[child.key] = child
		} else {
			e.line = child.line
			e.fail("unknown key %.60q; there are %s", child.key, strings.Join(known, ", "))
		}
	}
	return fields
}

func (e entry) items() []entry {
	list, ok := e.value.([]any)
	if !ok && e.value != nil {
		e.expected("a list")
	}
	items := make([]entry, len(list))
	for i, item := range list {
		items[i] = entry{doc: e.doc, key: e.key, line: e.line, value: item, node: &yaml.Node{}}
		if i < len(e.node.Content) {
			items[i].line, items[i].node = e.node.Content[i].Line, resolved(e.node.Content[i])
		}
	}
	return items
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// find looks for a key in a mapping, and then in the mappings that it merges.
func find(mapping *yaml.Node, key string) (name, item *yaml.Node) {
	var merged []*yaml.Node
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		switch name, item := mapping.Content[i], mapping.Content[i+1]; {
		case name.ShortTag() == "!!merge" && resolved(item).Kind == yaml.SequenceNode:
			merged = append(merged, resolved(item).Content...)
		case name.ShortTag() == "!!merge":
			merged = append(merged, item)
		case name.Value == key:
			return name, item
		}
	}
	for _, source := range merged {
		if name, item := find(resolved(source), key); name != nil {
			return name, item
		}
	}
	return nil, nil
}
