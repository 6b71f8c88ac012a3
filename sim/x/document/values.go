package document

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// Reader is a type that reads itself from a node of any form.
type Reader interface {
	ReadYAML(d Decoder, node *yaml.Node, key string)
}

// Data is free-form data for Salt, read by the rules of Salt's YAML.
type Data struct{ Value any }

// ReadYAML implements Reader.
func (data *Data) ReadYAML(d Decoder, node *yaml.Node, _ string) {
	text, err := yaml.Marshal(unfolded(node))
	if err == nil {
		data.Value, err = saltyaml.Load(text, "value")
	}
	if err != nil && !containsReported(node) {
		d.Problems.Add(node.Line, "%v", err)
	}
}

// unfolded quotes folded text, to which the library would add lines as it writes it.
func unfolded(node *yaml.Node) *yaml.Node {
	plain := *node
	if plain.Content = nil; node.Style&yaml.FoldedStyle != 0 {
		plain.Style = node.Style&^yaml.FoldedStyle | yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, unfolded(child))
	}
	return &plain
}

func containsReported(node *yaml.Node) bool {
	return node.Tag == TagReported || slices.ContainsFunc(node.Content, containsReported)
}

// Map returns the data if it is a mapping, else nil.
func (data Data) Map() *value.Map {
	m, _ := data.Value.(*value.Map)
	return m
}

// JSON renders the data.
func (data Data) JSON() json.RawMessage {
	text, _ := value.NewMap("", data.Value).MarshalJSON() // YAML yields nothing that this refuses.
	return text[len(`{"":`) : len(text)-1]
}

// Excerpt is a part of a document as YAML, for another reader.
type Excerpt string

// ReadYAML implements Reader.
func (e *Excerpt) ReadYAML(d Decoder, node *yaml.Node, _ string) {
	text, err := yaml.Marshal(restyled(node))
	if *e = Excerpt(text); err != nil && !containsReported(node) {
		d.Problems.Add(node.Line, "%v", err)
	}
}

// restyled leaves out comments and layout, so that the same content gives the same text.
func restyled(node *yaml.Node) *yaml.Node {
	bare := &yaml.Node{Kind: node.Kind, Value: node.Value}
	if node.Kind == yaml.ScalarNode {
		bare.Style = unfolded(node).Style
	}
	for _, child := range node.Content {
		bare.Content = append(bare.Content, restyled(child))
	}
	return bare
}

// Scalar gives the excerpt's text, if it is no list or mapping.
func (e Excerpt) Scalar() (text string) {
	_ = yaml.Unmarshal([]byte(e), &text) // Anything else leaves it empty.
	return text
}

// Word is an argument as it would be typed on a command line. A list or a mapping becomes JSON.
type Word string

// ReadYAML implements Reader.
func (w *Word) ReadYAML(d Decoder, node *yaml.Node, key string) {
	*w = Word(node.Value)
	if node.Kind != yaml.ScalarNode {
		var data Data
		data.ReadYAML(d, node, key)
		*w = Word(data.JSON())
	}
}

// Size is a number that is not negative. It may be written with KB, MB or GB, which are powers of 1,024.
type Size float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		var bytes int64
		bytes, err = units.RAMInBytes(string(text))
		n = float64(bytes)
	}
	if inRange := n >= 0 && n < 1<<62; err != nil || !inRange {
		return fmt.Errorf("expected a number or a size, such as 0.5, 4096 or 200MB, got %q", text)
	}
	*s = Size(n)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) {
	n, unit := float64(s), ""
	for _, larger := range []string{"KB", "MB", "GB"} {
		if n > 0 && math.Mod(n, units.KiB) == 0 {
			n, unit = n/units.KiB, larger
		}
	}
	return []byte(strconv.FormatFloat(n, 'f', -1, 64) + unit), nil
}
