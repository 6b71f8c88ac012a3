package document

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/suggest"
)

// TagReported marks a node whose problem has been reported already.
const TagReported = "!reported"

// Decoder fills structs from YAML, and notes every problem on the way.
type Decoder struct {
	Problems *Problems
	Families Families
}

// Decode fills what a pointer refers to. key names the node in messages.
func (d Decoder) Decode(node *yaml.Node, pointer any, key string) {
	d.decode(node, reflect.ValueOf(pointer).Elem(), key)
}

func (d Decoder) decode(node *yaml.Node, into reflect.Value, key string) {
	// Also what cannot be decoded has a line and its defaults, for the problems that are found in it later.
	if into.Kind() == reflect.Struct {
		if line := into.FieldByName("Line"); line.IsValid() {
			line.SetInt(int64(node.Line))
		}
		defer d.applyDefaults(into)
	}
	if node.Tag == TagReported {
		return
	}
	switch target := into.Addr().Interface().(type) {
	case Reader:
		target.ReadYAML(d, node, key)
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(node.Value); err != nil || *target <= 0 {
			d.Mismatch(node, key, "a positive duration with a unit, such as 30s or 2m")
		}
	case *int:
		d.scalar(node, node.ShortTag() == "!!int", target, key, "a whole number")
	case *bool:
		d.scalar(node, node.ShortTag() == "!!bool", target, key, "true or false")
	case *float64:
		d.scalar(node, node.ShortTag() == "!!int" || node.ShortTag() == "!!float", target, key, "a number")
	case encoding.TextUnmarshaler:
		if node.Kind != yaml.ScalarNode {
			d.Mismatch(node, key, "text")
		} else if err := target.UnmarshalText([]byte(node.Value)); err != nil {
			d.Problems.Add(node.Line, "%s: %v", key, err)
		}
	default:
		d.decodeByShape(node, into, key)
	}
}

func (d Decoder) decodeByShape(node *yaml.Node, into reflect.Value, key string) {
	empty, shape := node.ShortTag() == "!!null", into.Kind()
	isList := shape == reflect.Slice && d.Families[into.Type().Elem()] == nil
	switch {
	case shape == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), key)
	case shape == reflect.Struct && len(fieldsWith(into.Type(), "value")) > 0:
		d.decodeField(node, into, fieldsWith(into.Type(), "value")[0], key)
	case shape == reflect.String && node.Kind == yaml.ScalarNode && !empty:
		into.SetString(node.Value)
	case shape == reflect.String:
		d.Mismatch(node, key, "text")
	case isList && (node.Kind == yaml.SequenceNode || empty):
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(item, into.Index(i), key)
		}
	case isList:
		d.Mismatch(node, key, "a list")
	case node.Kind != yaml.MappingNode && !empty:
		d.Mismatch(node, key, "a mapping")
	case shape == reflect.Slice:
		d.decodeKinds(node, into)
	case shape == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, pair := range d.Pairs(node) {
			item := reflect.New(into.Type().Elem()).Elem()
			d.decode(pair[1], item, pair[0].Value)
			into.SetMapIndex(reflect.ValueOf(pair[0].Value), item)
		}
	default:
		d.decodeStruct(node, into, key)
	}
}

func (d Decoder) decodeField(node *yaml.Node, into reflect.Value, f field, key string) {
	d.decode(node, into.FieldByIndex(f.Index), key)
	if words := f.words(); len(words) > 0 && node.Tag != TagReported {
		for _, given := range append([]*yaml.Node{node}, node.Content...) {
			if given.Kind == yaml.ScalarNode && given.ShortTag() != "!!null" && given.Value != "" && !slices.Contains(words, given.Value) {
				d.Problems.Add(given.Line, "%v", suggest.Unknown(strings.TrimSuffix(key, "s"), given.Value, words))
			}
		}
	}
}

func (d Decoder) decodeStruct(node *yaml.Node, into reflect.Value, key string) {
	readers := map[string]func(*yaml.Node){}
	var choices []string
	for _, f := range fieldsOf(into.Type()) {
		switch f.option {
		case "kind":
			choices = append(choices, d.addKindReaders(readers, node, into.FieldByIndex(f.Index))...)
			continue
		case "beside":
			continue
		case "choice":
			choices = append(choices, f.key)
		case "required":
			if Lookup(node, f.key) == nil {
				d.Problems.Add(node.Line, "%s: %q is missing", key, f.key)
			}
		}
		readers[f.key] = func(given *yaml.Node) { d.decodeField(given, into, f, f.key) }
	}
	mistyped := d.readKeys(node, readers)
	chosen := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return Lookup(node, choice) == nil })
	if len(chosen) > 1 {
		d.Problems.Add(node.Line, "%s: %s cannot be given together", key, strings.Join(chosen, " and "))
	} else if len(choices) > 0 && len(chosen) == 0 && !mistyped {
		d.Problems.Add(node.Line, "%s: expected one of: %s", key, strings.Join(choices, ", "))
	}
}

// addKindReaders lets each kind of a family fill one interface, and returns their keys.
func (d Decoder) addKindReaders(readers map[string]func(*yaml.Node), mapping *yaml.Node, into reflect.Value) (keys []string) {
	takers := map[string][]string{}
	for _, kind := range d.Families[into.Type()] {
		name := kind.About().Name
		keys = append(keys, name)
		readers[name] = func(given *yaml.Node) { into.Set(d.decodeKind(kind, mapping, given)) }
		for _, beside := range fieldsWith(reflect.TypeOf(kind).Elem(), "beside") {
			takers[beside.key] = append(takers[beside.key], name)
			readers[beside.key] = func(given *yaml.Node) {
				if !slices.ContainsFunc(takers[beside.key], func(taker string) bool { return Lookup(mapping, taker) != nil }) {
					d.Problems.Add(given.Line, "%s goes with %s", beside.key, strings.Join(takers[beside.key], " or "))
				}
			}
		}
	}
	return keys
}

func (d Decoder) decodeKind(kind Kind, mapping, given *yaml.Node) reflect.Value {
	made := reflect.New(reflect.TypeOf(kind).Elem())
	d.decode(given, made.Elem(), kind.About().Name)
	for _, beside := range fieldsWith(made.Elem().Type(), "beside") {
		if node := Lookup(mapping, beside.key); node != nil {
			d.decodeField(node, made.Elem(), beside, beside.key)
		}
	}
	return made
}

// decodeKinds reads a mapping that may have several kinds of a family.
func (d Decoder) decodeKinds(node *yaml.Node, into reflect.Value) {
	known := map[string]func(*yaml.Node){}
	for _, kind := range d.Families[into.Type().Elem()] {
		known[kind.About().Name] = func(*yaml.Node) {}
		if given := Lookup(node, kind.About().Name); given != nil {
			into.Set(reflect.Append(into, d.decodeKind(kind, node, given)))
		}
	}
	d.readKeys(node, known)
}

func (d Decoder) readKeys(node *yaml.Node, readers map[string]func(*yaml.Node)) (mistyped bool) {
	for _, pair := range d.Pairs(node) {
		if read, known := readers[pair[0].Value]; known {
			read(pair[1])
			continue
		}
		var keys []string
		for key := range readers {
			keys = append(keys, key)
		}
		mistyped = true
		d.Problems.Add(pair[0].Line, "%v", suggest.Unknown("key", pair[0].Value, keys))
	}
	return mistyped
}

func (d Decoder) applyDefaults(into reflect.Value) {
	for _, f := range fieldsOf(into.Type()) {
		part := into.FieldByIndex(f.Index)
		if text, has := f.Tag.Lookup("default"); has && part.IsZero() {
			d.decode(&yaml.Node{Kind: yaml.ScalarNode, Value: text}, part, f.key)
		} else if part.Kind() == reflect.Struct {
			d.applyDefaults(part)
		}
	}
}

// Pairs lists the keys and values of a mapping, and refuses a key that is repeated.
func (d Decoder) Pairs(node *yaml.Node) [][]*yaml.Node {
	var pairs [][]*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		if line, repeated := lines[pair[0].Value]; repeated {
			d.Problems.Add(pair[0].Line, "%q is given already on line %d", pair[0].Value, line%partLines)
			continue
		}
		lines[pair[0].Value] = pair[0].Line
		pairs = append(pairs, pair)
	}
	return pairs
}

func (d Decoder) scalar(node *yaml.Node, fits bool, target any, key, want string) {
	if !fits || node.Decode(target) != nil {
		d.Mismatch(node, key, want)
	}
}

// Mismatch reports that a node is not what was wanted.
func (d Decoder) Mismatch(node *yaml.Node, key, want string) {
	got := show(node)
	if plain := (yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}); node.ShortTag() == "!!str" && plain.ShortTag() != "!!str" {
		got += ", which its quotes make text"
	}
	d.Problems.Add(node.Line, "%s: expected %s, got %s", key, want, got)
}

func show(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		return `"` + node.Value + `"`
	}
	return TypeOf(node)
}

// TypeOf says in words what sort of value a node holds.
func TypeOf(node *yaml.Node) string {
	types := map[string]string{
		"!!int": "a whole number", "!!float": "a number", "!!bool": "true or false", "!!null": "nothing",
		"!!seq": "a list", "!!map": "a mapping",
	}
	if words, ok := types[node.ShortTag()]; ok {
		return words
	}
	return "text"
}
