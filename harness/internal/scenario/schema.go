package scenario

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// SchemaTitle tells a schema that saltsim wrote from any other.
const SchemaTitle = "saltsim scenario"

const (
	parameterDefinition = "parameter"
	durationPattern     = `^\+?(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$`
)

// schema is the part of JSON Schema, draft 7, that scenario files need. Editors know that draft best.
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

// Schema is a JSON Schema of scenario files. It is read off the types that the decoder fills, so the two agree.
// What lies between the parts of a file, such as whether a check's step exists, is left to the validator.
func Schema() ([]byte, error) {
	defined := definitions{parameterDefinition: {
		Description: "$name stands for a parameter", Type: []string{"string"}, Pattern: `^\$[a-z][a-z0-9_-]*$`,
	}}
	root := defined.ofStruct(reflect.TypeFor[Scenario]())
	root.Draft, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", SchemaTitle, defined
	root.Properties["format"] = &schema{Const: Format}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// knownWords are the values of the keys that take only a few.
func knownWords(key string) []string {
	switch key {
	case "transport", "transports":
		return Transports
	case "client":
		return Clients
	case "signal":
		return Signals
	case "role":
		return words(append(slices.Clone(DaemonRoles), Fleet))
	case "of":
		return words(Measures)
	case "tgt_type":
		return slices.Sorted(maps.Keys(TargetFlags))
	}
	return nil
}

func words[T ~string](values []T) (texts []string) {
	for _, v := range values {
		texts = append(texts, string(v))
	}
	return texts
}

type definitions map[string]*schema

func refer(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

func ofTypes(names ...string) *schema { return &schema{Type: names} }

// of describes a value of a key, for which a parameter may stand.
func (d definitions) of(t reflect.Type, key string) *schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[Data]() || t == reflect.TypeFor[Word]() || t == reflect.TypeFor[Argument]() {
		return &schema{}
	}
	return &schema{AnyOf: []*schema{d.ofValue(t, key), refer(parameterDefinition)}}
}

func (d definitions) ofValue(t reflect.Type, key string) *schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return &schema{Description: "a duration with a unit, such as 30s or 2m", Type: []string{"string"}, Pattern: durationPattern}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return ofTypes("string", "number")
	case kind == reflect.Bool:
		return ofTypes("boolean")
	case kind == reflect.Float64:
		return ofTypes("number")
	case kind == reflect.String && knownWords(key) != nil:
		return &schema{Enum: knownWords(key)}
	case kind == reflect.String:
		return ofTypes("string", "number", "boolean") // A release such as 3006.9 is taken as it is written.
	case kind == reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: d.of(t.Elem(), key)}
	case kind == reflect.Map:
		return &schema{Type: []string{"object", "null"}, Others: d.of(t.Elem(), "")}
	case kind != reflect.Struct:
		return ofTypes("integer")
	}
	if d[t.Name()] == nil {
		d[t.Name()] = &schema{} // A step holds steps.
		d[t.Name()] = d.ofStruct(t)
	}
	return refer(t.Name())
}

func (d definitions) ofStruct(t reflect.Type) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
	for _, field := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name == "" {
			continue
		}
		switch s.Properties[name] = d.of(field.Type, name); option {
		case "required":
			s.Required = append(s.Required, name)
		case "choice":
			s.OneOf = append(s.OneOf, &schema{Required: []string{name}})
		}
	}
	if s.Required == nil && s.OneOf == nil {
		s.Type = append(s.Type, "null")
	}
	return s
}
