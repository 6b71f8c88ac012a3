package scenario

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Data is free-form data for Salt, read by the rules of Salt's YAML.
type Data struct{ Value any }

// Map returns the data if it is a mapping, else nil.
func (d Data) Map() *value.Map {
	m, _ := d.Value.(*value.Map)
	return m
}

// JSON renders the data.
func (d Data) JSON() json.RawMessage {
	text, _ := value.NewMap("", d.Value).MarshalJSON() // YAML yields nothing that this refuses.
	return text[len(`{"":`) : len(text)-1]
}

// Word is an argument as it would be typed on a command line. A list or a mapping becomes JSON.
type Word string

// tagReported marks a node whose problem has been reported already.
const tagReported = "!reported"

// decoder fills structs from YAML. Unlike the library's, it carries on after a problem, suggests keys, converts
// nothing silently, and knows the tag options `required` and `choice` (exactly one of a struct's choices is given).
type decoder struct{ problems *Problems }

func (d decoder) decode(node *yaml.Node, into reflect.Value, key string) {
	// Also what cannot be decoded has a line, for the problems that are found in it later.
	if into.Kind() == reflect.Struct && into.FieldByName("Line").IsValid() {
		into.FieldByName("Line").SetInt(int64(node.Line))
	}
	if node.Tag == tagReported {
		return
	}
	switch target := into.Addr().Interface().(type) {
	case *Data:
		*target = d.data(node)
	case *Argument:
		*target = d.argument(node)
	case *Word:
		*target = Word(node.Value)
		if node.Kind != yaml.ScalarNode {
			*target = Word(d.data(node).JSON())
		}
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(node.Value); err != nil || *target <= 0 {
			d.problems.add(node.Line, "%s: expected a positive duration with a unit, such as 30s or 2m, got %s", key, show(node))
		}
	case *int:
		d.scalar(node, node.ShortTag() == "!!int", target, key, "a whole number")
	case *bool:
		d.scalar(node, node.ShortTag() == "!!bool", target, key, "true or false")
	case *float64:
		d.scalar(node, node.ShortTag() == "!!int" || node.ShortTag() == "!!float", target, key, "a number")
	case encoding.TextUnmarshaler:
		if node.Kind != yaml.ScalarNode {
			d.mismatch(node, key, "text")
		} else if err := target.UnmarshalText([]byte(node.Value)); err != nil {
			d.problems.add(node.Line, "%s: %v", key, err)
		}
	default:
		d.decodeKind(node, into, key)
	}
}

func (d decoder) decodeKind(node *yaml.Node, into reflect.Value, key string) {
	empty := node.ShortTag() == "!!null"
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), key)
	case kind == reflect.String && node.Kind == yaml.ScalarNode && !empty:
		into.SetString(node.Value)
	case kind == reflect.String:
		d.mismatch(node, key, "text")
	case kind == reflect.Slice && (node.Kind == yaml.SequenceNode || empty):
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(item, into.Index(i), key)
		}
	case kind == reflect.Slice:
		d.mismatch(node, key, "a list")
	case node.Kind != yaml.MappingNode && !empty:
		d.mismatch(node, key, "a mapping")
	case kind == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, pair := range d.pairs(node) {
			item := reflect.New(into.Type().Elem()).Elem()
			d.decode(pair[1], item, pair[0].Value)
			into.SetMapIndex(reflect.ValueOf(pair[0].Value), item)
		}
	default:
		d.decodeStruct(node, into, key)
	}
}

func (d decoder) decodeStruct(node *yaml.Node, into reflect.Value, key string) {
	fields := map[string]reflect.Value{}
	var names, choices, chosen []string
	for _, field := range reflect.VisibleFields(into.Type()) {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" {
			continue
		}
		fields[name], names = into.FieldByIndex(field.Index), append(names, name)
		given := lookUp(node.Content, name) != nil
		switch {
		case option == "required" && !given:
			d.problems.add(node.Line, "%s: %q is missing", key, name)
		case option == "choice" && given:
			chosen = append(chosen, name)
			fallthrough
		case option == "choice":
			choices = append(choices, name)
		}
	}
	mistyped := false
	for _, pair := range d.pairs(node) {
		if field, ok := fields[pair[0].Value]; ok {
			d.decode(pair[1], field, pair[0].Value)
		} else {
			mistyped = true
			d.problems.add(pair[0].Line, "%v", suggest.Unknown("key", pair[0].Value, names))
		}
	}
	if len(chosen) > 1 {
		d.problems.add(node.Line, "%s: %s cannot be given together", key, strings.Join(chosen, " and "))
	} else if len(choices) > 0 && len(chosen) == 0 && !mistyped {
		d.problems.add(node.Line, "%s: expected one of: %s", key, strings.Join(choices, ", "))
	}
}

func (d decoder) pairs(node *yaml.Node) [][]*yaml.Node {
	var pairs [][]*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		if line, repeated := lines[pair[0].Value]; repeated {
			d.problems.add(pair[0].Line, "%q is given already on line %d", pair[0].Value, line)
			continue
		}
		lines[pair[0].Value] = pair[0].Line
		pairs = append(pairs, pair)
	}
	return pairs
}

func (d decoder) scalar(node *yaml.Node, fits bool, target any, key, want string) {
	if !fits || node.Decode(target) != nil {
		d.mismatch(node, key, want)
	}
}

func (d decoder) mismatch(node *yaml.Node, key, want string) {
	got := show(node)
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		got += ", which its quotes make text"
	}
	d.problems.add(node.Line, "%s: expected %s, got %s", key, want, got)
}

func (d decoder) data(node *yaml.Node) Data {
	text, err := yaml.Marshal(node)
	var v any
	if err == nil {
		v, err = saltyaml.Load(text, "value")
	}
	if err != nil && !containsReported(node) {
		d.problems.add(node.Line, "%v", err)
	}
	return Data{v}
}

func containsReported(node *yaml.Node) bool {
	return node.Tag == tagReported || slices.ContainsFunc(node.Content, containsReported)
}

func show(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		return `"` + node.Value + `"`
	}
	return kindOf(node)
}

func kindOf(node *yaml.Node) string {
	kinds := map[string]string{
		"!!int": "a whole number", "!!float": "a number", "!!bool": "true or false", "!!null": "nothing",
		"!!seq": "a list", "!!map": "a mapping",
	}
	if kind, ok := kinds[node.ShortTag()]; ok {
		return kind
	}
	return "text"
}
