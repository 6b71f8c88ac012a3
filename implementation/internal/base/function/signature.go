package function

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Param is one named parameter.
type Param struct {
	Name        string
	Required    bool
	KeywordOnly bool
	Default     any // a Salt value; nil is None

	field      []int
	hasDefault bool
}

// Signature lists the parameters of a function.
type Signature struct {
	Params   []Param
	VarArgs  string // name of the *args parameter, if any
	Keywords string // name of the **kwargs parameter, if any

	varArgsField, keywordsField []int
}

// Has reports whether a parameter has this name.
func (s *Signature) Has(name string) bool { return s.index(name) >= 0 }

func (s *Signature) index(name string) int {
	return slices.IndexFunc(s.Params, func(p Param) bool { return p.Name == name })
}

// String returns the parameter list in Python's notation, without parentheses.
func (s *Signature) String() string {
	var positional, named []string
	for _, p := range s.Params {
		text := p.Name
		if !p.Required {
			text += "=" + pyval.Repr(p.Default)
		}
		if p.KeywordOnly {
			named = append(named, text)
		} else {
			positional = append(positional, text)
		}
	}
	if s.VarArgs != "" || len(named) > 0 {
		positional = append(positional, "*"+s.VarArgs)
	}
	if s.Keywords != "" {
		named = append(named, "**"+s.Keywords)
	}
	return strings.Join(append(positional, named...), ", ")
}

// Argspec returns the signature in the shape of sys.argspec.
func (s *Signature) Argspec() *value.Map {
	var names, defaults []any
	for _, p := range s.Params {
		names = append(names, p.Name)
		if !p.Required {
			defaults = append(defaults, p.Default)
		}
	}
	orNone := func(v any) any {
		if !pyval.Truthy(v) {
			return nil
		}
		return v
	}
	return value.NewMap("args", orNone(names), "defaults", orNone(defaults),
		"varargs", orNone(s.VarArgs != ""), "kwargs", orNone(s.Keywords != ""))
}

// inspect reads the tags of an argument struct. A malformed one is a programming error, and panics.
func inspect(args reflect.Type) *Signature {
	s := &Signature{}
	for _, field := range reflect.VisibleFields(args) {
		tag, tagged := field.Tag.Lookup("arg")
		name, option, _ := strings.Cut(tag, ",")
		switch {
		case !tagged && (field.Anonymous || !field.IsExported()):
		case !tagged:
			panic(fmt.Sprintf("field %s of %s has no arg tag", field.Name, args))
		case strings.HasPrefix(name, "**"):
			s.Keywords, s.keywordsField = name[2:], field.Index
		case strings.HasPrefix(name, "*"):
			s.VarArgs, s.varArgsField = name[1:], field.Index
		default:
			p := Param{Name: name, Required: option == "required", field: field.Index}
			p.KeywordOnly = option == "keyword" || s.VarArgs != ""
			p.Default, p.hasDefault = defaultOf(field)
			s.Params = append(s.Params, p)
		}
	}
	return s
}

func defaultOf(field reflect.StructField) (v any, declared bool) {
	text, declared := field.Tag.Lookup("default")
	switch kind := field.Type.Kind(); {
	case !declared && kind == reflect.Bool:
		return false, false
	case !declared:
		return nil, false
	case kind == reflect.String:
		return text, true
	}
	if parsed, err := value.ParseJSON([]byte(text)); err == nil {
		return parsed, true
	}
	return text, true
}
