package document

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"
)

const (
	parameterDefinition = "parameter"
	durationPattern     = `^\+?(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$`
)

// schema is the part of JSON Schema, draft 7, that our files need. Editors know that draft best.
type schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Const       any                `json:"const,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	// Others is false or a *schema.
	Others      any                `json:"additionalProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	OneOf       []*schema          `json:"oneOf,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// Schema is a JSON Schema of the documents of a format that decode into root, with $name standing for any value. It is
// read off the types that the decoder fills, so the two agree.
func Schema(root reflect.Type, families Families, title string, format int) ([]byte, error) {
	d := describer{families, map[string]*schema{parameterDefinition: {
		Description: "$name stands for a parameter", Type: []string{"string"}, Pattern: `^\$[a-z][a-z0-9_-]*$`,
	}}}
	top := d.ofStruct(root)
	top.Draft, top.Title, top.Definitions = "http://json-schema.org/draft-07/schema#", title, d.definitions
	top.Properties["format"] = &schema{Const: format}
	text, err := json.MarshalIndent(top, "", "  ")
	return append(text, '\n'), err
}

type describer struct {
	families    Families
	definitions map[string]*schema
}

func refer(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

func ofTypes(names ...string) *schema { return &schema{Type: names} }

// of describes a value, for which a parameter may stand.
func (d describer) of(t reflect.Type, words []string, doc string) *schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[Reader]()) {
		return &schema{Description: doc}
	}
	return &schema{Description: doc, AnyOf: []*schema{d.ofValue(t, words), refer(parameterDefinition)}}
}

func (d describer) ofValue(t reflect.Type, words []string) *schema {
	switch shape := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return &schema{Description: "a duration with a unit, such as 30s or 2m", Type: []string{"string"}, Pattern: durationPattern}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return ofTypes("string", "number")
	case shape == reflect.Bool:
		return ofTypes("boolean")
	case shape == reflect.Float64:
		return ofTypes("number")
	case shape == reflect.String && len(words) > 0:
		return &schema{Enum: words}
	case shape == reflect.String:
		return ofTypes("string", "number", "boolean") // A release such as 3006.9 is taken as it is written.
	case shape == reflect.Slice && d.families[t.Elem()] != nil:
		kinds := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: false}
		d.addKinds(kinds, t.Elem())
		return kinds
	case shape == reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: d.of(t.Elem(), words, "")}
	case shape == reflect.Map:
		return &schema{Type: []string{"object", "null"}, Others: d.of(t.Elem(), nil, "")}
	case shape != reflect.Struct:
		return ofTypes("integer")
	}
	if values := fieldsWith(t, "value"); len(values) > 0 {
		return d.of(values[0].Type, values[0].words(), "")
	}
	name := t.String()
	if d.definitions[name] == nil {
		d.definitions[name] = &schema{} // A step holds steps.
		d.definitions[name] = d.ofStruct(t)
	}
	return refer(name)
}

func (d describer) ofStruct(t reflect.Type) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
	var choices []string
	for _, f := range fieldsOf(t) {
		switch f.option {
		case "kind":
			choices = append(choices, d.addKinds(s, f.Type)...)
			continue
		case "required":
			s.Required = append(s.Required, f.key)
		case "choice":
			choices = append(choices, f.key)
		}
		s.Properties[f.key] = d.of(f.Type, f.words(), f.Tag.Get("doc"))
	}
	for _, choice := range choices {
		s.OneOf = append(s.OneOf, &schema{Required: []string{choice}})
	}
	if s.Required == nil && s.OneOf == nil {
		s.Type = append(s.Type, "null")
	}
	return s
}

func (d describer) addKinds(to *schema, family reflect.Type) (keys []string) {
	for _, kind := range d.families[family] {
		about, t := kind.About(), reflect.TypeOf(kind).Elem()
		keys, to.Properties[about.Name] = append(keys, about.Name), d.of(t, nil, about.Doc)
		for _, beside := range fieldsWith(t, "beside") {
			to.Properties[beside.key] = d.of(beside.Type, beside.words(), beside.Tag.Get("doc"))
		}
	}
	return keys
}
