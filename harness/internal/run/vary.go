package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// mostVariants bounds the runs of one command.
const mostVariants = 32

// Label lists the values of a trial that Vary made, and is "" if nothing is varied.
func (t Trial) Label() string { return t.label }

// titleIn is the label of a variant, or the name of its folder if the record hides one of the values.
func (t Trial) titleIn(header record.Header) string {
	if slices.ContainsFunc(t.varied, func(param string) bool { return record.HasMask(header.Params[param]) }) {
		return t.variant
	}
	return t.label
}

// Vary gives a variant of a trial for each combination of values. A setting is PARAMETER=V1,V2 or, for a parameter that
// is a mapping of options, PARAMETER.OPTION=V1,V2.
func Vary(t Trial, settings []string) ([]Trial, error) {
	variants, varied := []Trial{t}, map[string]bool{}
	for _, setting := range settings {
		key, list, _ := strings.Cut(setting, "=")
		values, err := valuesIn(list)
		if key = strings.TrimSpace(key); err == nil && varied[key] {
			err = errors.New("it is varied twice")
		} else if err == nil && len(variants)*len(values) > mostVariants {
			err = fmt.Errorf("that makes more than %d runs", mostVariants)
		}
		var next []Trial
		for _, before := range variants {
			for i := 0; i < len(values) && err == nil; i++ {
				one := before
				param, _, _ := strings.Cut(key, ".")
				one.params, one.label, one.varied = maps.Clone(one.params), strings.TrimSpace(one.label+" "+key+"="+values[i]), append(slices.Clip(one.varied), param)
				one.variant = fmt.Sprintf("variant-%02d", len(next)+1)
				next, err = append(next, one), one.vary(key, values[i])
			}
		}
		if err != nil {
			return nil, fmt.Errorf("--vary %s: %w", key, err)
		}
		variants, varied[key] = next, true
	}
	return variants, nil
}

// valuesIn reads the list as YAML, so that a value may be quoted, or be a list or a mapping itself.
func valuesIn(list string) (values []string, err error) {
	var parsed yaml.Node
	if yaml.Unmarshal([]byte("["+list+"]"), &parsed) != nil || len(parsed.Content[0].Content) < 2 {
		return nil, errors.New("expected two or more values with commas between them, as in master.worker_threads=3,5,10")
	}
	for _, item := range parsed.Content[0].Content {
		text := flowText(item)
		if slices.Contains(values, text) {
			return nil, fmt.Errorf("the value %s is given twice", text)
		}
		values = append(values, text)
	}
	return values, nil
}

func flowText(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	text, _ := yaml.Marshal(node) // It came from YAML.
	return strings.TrimSpace(string(text))
}

func (t Trial) vary(key, text string) error {
	param, option, nested := strings.Cut(key, ".")
	if !t.takes(param) {
		return fmt.Errorf("%w; a plan lists what can be varied under params", suggest.Unknown("parameter", param, slices.Collect(maps.Keys(t.entry.Params))))
	}
	var given yaml.Node
	if err := yaml.Unmarshal([]byte(text), &given); err != nil || len(given.Content) == 0 {
		return cmp.Or(err, errors.New("a value is empty"))
	}
	if !nested {
		t.params[param] = cmp.Or(given.Content[0].Value, text)
		return nil
	}
	options := scenario.Field(scenario.Field(scenario.Tree(t.entry.Source.Text, t.params), "params"), param)
	if options.Kind != yaml.MappingNode || option == "" {
		return errors.New("only a parameter that is a mapping has options, as in master.worker_threads")
	}
	if old := scenario.Field(options, option); old.Kind != 0 {
		*old = *given.Content[0]
	} else {
		options.Content = append(options.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: option}, given.Content[0])
	}
	t.params[param] = flowText(options)
	return nil
}
