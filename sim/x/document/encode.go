package document

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// longestFlow is the length up to which a list or a mapping stays on one line.
const longestFlow = 90

// Encode turns a value into YAML that decodes to it. It leaves out what is zero or has its default.
func Encode(v any) *yaml.Node { return encode(reflect.ValueOf(v)) }

func encode(v reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		return encode(v.Elem())
	}
	switch given := v.Interface().(type) {
	case Data:
		return parsed(saltyaml.Dump(given.Value))
	case Excerpt:
		return parsed(string(given))
	case time.Duration:
		return plain(durationText(given))
	case encoding.TextMarshaler:
		text, _ := given.MarshalText() // None of ours fails.
		return plain(string(text))
	}
	switch v.Kind() {
	case reflect.String:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v.String()}
	case reflect.Slice:
		return encodeSlice(v)
	case reflect.Map:
		mapping, keys := &yaml.Node{Kind: yaml.MappingNode}, v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			mapping.Content = append(mapping.Content, encode(key), encode(v.MapIndex(key)))
		}
		return mapping
	case reflect.Struct:
		return encodeStruct(v)
	}
	return plain(fmt.Sprint(v.Interface()))
}

func parsed(text string) *yaml.Node {
	var file yaml.Node
	_ = yaml.Unmarshal([]byte(text), &file) // It was written as YAML.
	return Expand(file.Content[0], nil, &Problems{})
}

func plain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// durationText writes 2m, where Go writes 2m0s.
func durationText(d time.Duration) string {
	switch {
	case d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprint(int64(d/time.Hour), "h")
	case d >= time.Minute && d%time.Minute == 0:
		return fmt.Sprint(int64(d/time.Minute), "m")
	}
	return d.String()
}

func encodeSlice(v reflect.Value) *yaml.Node {
	isOfKinds := v.Type().Elem().Implements(reflect.TypeFor[Kind]())
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if isOfKinds {
		node.Kind = yaml.MappingNode
	}
	for _, item := range v.Seq2() {
		if isOfKinds {
			node.Content = appendKind(node.Content, item)
		} else {
			node.Content = append(node.Content, encode(item))
		}
	}
	return node
}

func encodeStruct(v reflect.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fieldsOf(v.Type()) {
		switch part := v.FieldByIndex(f.Index); {
		case f.option == "value":
			return encode(part)
		case f.option == "kind" && !part.IsNil():
			node.Content = appendKind(node.Content, part)
		case f.option != "beside":
			node.Content = appendField(node.Content, f, part)
		}
	}
	return node
}

func appendKind(content []*yaml.Node, kind reflect.Value) []*yaml.Node {
	content = append(content, plain(kind.Interface().(Kind).About().Name), encode(kind))
	fields := kind.Elem().Elem()
	for _, beside := range fieldsWith(fields.Type(), "beside") {
		content = appendField(content, beside, fields.FieldByIndex(beside.Index))
	}
	return content
}

func appendField(content []*yaml.Node, f field, part reflect.Value) []*yaml.Node {
	if part.IsZero() && (f.option != "required" || part.Kind() == reflect.Pointer) {
		return content
	}
	node := encode(part)
	standard, hasDefault := f.Tag.Lookup("default")
	isEmpty := node.Kind != yaml.ScalarNode && len(node.Content) == 0 && part.Kind() != reflect.Pointer
	if hasDefault && node.Value == standard || isEmpty && f.option != "required" {
		return content
	}
	return append(content, plain(f.key), node)
}

// Text lays YAML out as a person would: what is short on one line, and text of several lines as a block.
func Text(root *yaml.Node) ([]byte, error) {
	for _, part := range root.Content {
		layOut(part)
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	return text.Bytes(), encoder.Close()
}

// layOut returns about how long the node would be on one line.
func layOut(node *yaml.Node) (length int) {
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "\n") {
		// The library writes a block wrongly if it starts with white space.
		node.Tag, node.Style = "!!str", yaml.LiteralStyle
		if strings.TrimLeft(node.Value, " \t\n") != node.Value {
			node.Style = yaml.DoubleQuotedStyle
		}
		return longestFlow + 1
	} else if node.Kind == yaml.ScalarNode {
		return len(node.Value) + 2
	}
	for _, child := range node.Content {
		length += layOut(child)
	}
	node.Style = 0
	isListOfMappings := node.Kind == yaml.SequenceNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
	if isListOfMappings {
		return longestFlow + 1
	} else if length <= longestFlow {
		node.Style = yaml.FlowStyle
	}
	return length + 2
}
