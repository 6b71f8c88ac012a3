package saltsim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// script is the scenario that a site has been given so far: the keys and values of its mapping. It is never changed.
type script []*yaml.Node

func parseMapping(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	} else if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("expected a YAML mapping, got %q", text)
	}
	return document.Content[0], nil
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func newScript(site string) (script, error) {
	mapping, err := parseMapping(site)
	if err != nil {
		return nil, err
	}
	s := script(mapping.Content)
	for _, standard := range [][2]string{{"name", "site"}, {"format", strconv.Itoa(scenario.Format)}} {
		if s.find(standard[0]) < 0 {
			s = slices.Concat(script{scalar(standard[0]), scalar(standard[1])}, s)
		}
	}
	return s, nil
}

// find gives the position of a key's value, or -1.
func (s script) find(key string) int {
	for i := 0; i < len(s); i += 2 {
		if s[i].Value == key {
			return i + 1
		}
	}
	return -1
}

// with returns a script whose list under a key is longer by the items.
func (s script) with(key string, items ...string) (script, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if s = slices.Clone(s); s.find(key) < 0 {
		s = append(s, scalar(key), list)
	} else {
		list.Content, s[s.find(key)] = slices.Clone(s[s.find(key)].Content), list
	}
	for _, text := range items {
		item, err := parseMapping(text)
		if err != nil {
			return nil, err
		}
		list.Content = append(list.Content, item)
	}
	return s, nil
}

// load gives the script as a file, whose fixtures lie in the working folder, and as a scenario.
func (s script) load() (scenario.Source, *scenario.Scenario, error) {
	text, err := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Content: s})
	if err != nil {
		return scenario.Source{}, nil, err
	}
	source := scenario.Source{Path: "the site", Text: text, Dir: "."}
	loaded, err := source.Load(nil)
	// The lines are those of a text that the caller never saw.
	if problems := new(scenario.Problems); errors.As(err, &problems) {
		err = nil
		for _, problem := range problems.List {
			err = errors.Join(err, errors.New(problem.Message))
		}
	} else if err == nil && loaded.IsPlan() {
		err = errors.New("a load step needs the command `saltsim load`")
	}
	return source, loaded, err
}
