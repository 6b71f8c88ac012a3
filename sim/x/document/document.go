// Package document reads the YAML files that people write into typed structs, strictly, and writes them back. The
// same types give a JSON Schema and a reference page.
//
// Unlike the YAML library's decoder it carries on after a problem, suggests keys, and converts nothing silently.
// A field's `yaml` tag has its key and one of these options:
//
//	required  the key must be given
//	choice    exactly one of a struct's choices must be given
//	kind      the field is an interface, and has no key: exactly one kind of its Family must be given
//	value     the struct is written as this field alone, as in `idle: 3s`
//	beside    the key of a kind's field stands beside the kind's own key, not below it
//
// A `default` tag replaces a zero value, `oneof` lists the words that a field takes, and `doc` explains it.
//
// Like everything under x, this API may change in any release.
package document

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Place is embedded in each part of a document, so that a problem can name its line.
type Place struct{ Line int }

// Kind is a pointer to a struct that is one of several alternatives, such as a kind of step.
type Kind interface{ About() About }

// About gives a kind's key, and says in Markdown what it is for.
type About struct{ Name, Doc string }

// Families holds an example of each kind, by the interface that they share. A field that is a slice of such an
// interface is a mapping of kinds, and gets them in their family's order.
type Families map[reflect.Type][]Kind

// Add lists the kinds of the interface T.
func Add[T Kind](families Families, kinds []T) {
	for _, kind := range kinds {
		families[reflect.TypeFor[T]()] = append(families[reflect.TypeFor[T]()], kind)
	}
}

// field is a struct's field that a document can give.
type field struct {
	reflect.StructField
	key, option string
}

func fieldsOf(t reflect.Type) (fields []field) {
	for _, f := range reflect.VisibleFields(t) {
		if tag, tagged := f.Tag.Lookup("yaml"); tagged {
			key, option, _ := strings.Cut(tag, ",")
			fields = append(fields, field{f, key, option})
		}
	}
	return fields
}

func fieldsWith(t reflect.Type, option string) []field {
	return slices.DeleteFunc(fieldsOf(t), func(f field) bool { return f.option != option })
}

func (f field) words() []string { return strings.Fields(f.Tag.Get("oneof")) }

// Lookup returns what a mapping has under a key, or nil.
func Lookup(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	return lookUp(mapping.Content, key)
}

func lookUp(content []*yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// Without copies a mapping but for some keys.
func Without(mapping *yaml.Node, keys ...string) *yaml.Node {
	rest := *mapping
	rest.Content = nil
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			rest.Content = append(rest.Content, pair...)
		}
	}
	return &rest
}

// Field is one that a document can give, of a struct that can be changed.
type Field struct {
	Value reflect.Value
	// Words are those that it takes, if it does not take any.
	Words []string
	// IsNeeded is set if it must be given, and IsBeside if it stands beside its kind's key.
	IsNeeded, IsBeside bool
}

// Fields goes through those of a struct.
func Fields(of reflect.Value) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for _, f := range fieldsOf(of.Type()) {
			if !yield(Field{of.FieldByIndex(f.Index), f.words(), f.option == "required" || f.option == "value", f.option == "beside"}) {
				return
			}
		}
	}
}
