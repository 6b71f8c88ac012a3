package redact

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// AddPillarFile learns the values of an SLS file. Of a template, or a file that does not parse, it takes every
// quoted string and the rest of each line after its key.
func (s *Secrets) AddPillarFile(text string) {
	var document yaml.Node
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") && yaml.Unmarshal([]byte(text), &document) == nil {
		s.addScalars(&document)
		return
	}
	key, quoted := regexp.MustCompile(`^\s*(?:- +)*(?:[^\s:]+:(?:\s+|$))?`), regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	for line := range strings.Lines(text) {
		value := strings.TrimSpace(key.ReplaceAllString(line, ""))
		strs := quoted.FindAllStringSubmatch(value, -1)
		for _, match := range strs {
			s.AddPillar(match[1] + match[2])
		}
		if value, _, _ = strings.Cut(value, " #"); len(strs) == 0 && !strings.HasPrefix(value, "{%") && !strings.HasPrefix(value, "#") {
			s.AddPillar(value)
		}
	}
}

func (s *Secrets) addScalars(node *yaml.Node) {
	switch {
	case node.Kind == yaml.ScalarNode && node.Tag == "!!str":
		s.AddPillar(node.Value)
	case node.Kind == yaml.ScalarNode:
		s.AddPillar(json.Number(node.Value))
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			s.addScalars(child)
		}
	}
}
