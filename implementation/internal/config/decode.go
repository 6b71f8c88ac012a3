package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Root is one environment of file_roots or pillar_roots.
type Root struct {
	Env  string
	Dirs []string
	// Patterns are the folders as written. Dirs holds what they matched when the configuration was read.
	Patterns []string
}

// Roots lists environments in the order in which they were written.
type Roots []Root

// DefaultOn is an option that is on unless it is turned off, so that its zero value is its default.
type DefaultOn struct{ Off bool }

// Decode fills the fields of the struct that target points to from the options
// that their `salt` tags name, and reports every option of the wrong type.
// A time.Duration is read as seconds, a []string also from a single text, a
// number also from its digits, and a *value.Map also from a list of maps; it is
// never left nil. Text that is tagged orFalse is empty when set to False.
func Decode(options *value.Map, target any) error {
	return decodeEach(target, func(o option, field reflect.Value) error { return o.decode(options.At(o.name), field) })
}

// Override is Decode for only those options that are present. One that is null gets its zero value.
func Override(options *value.Map, target any) error {
	return decodeEach(target, func(o option, field reflect.Value) error {
		setting, present := options.Get(o.name)
		if !present {
			return nil
		}
		field.SetZero()
		return o.decode(setting, field)
	})
}

// Names lists the options that the fields of T name.
func Names[T any]() (names []string) {
	for _, o := range optionsOf(reflect.TypeFor[T]()) {
		names = append(names, o.name)
	}
	return names
}

// option is a field with a `salt` tag.
type option struct {
	name    string
	index   []int
	orFalse bool
}

// optionsOf includes the options of embedded structs.
func optionsOf(structure reflect.Type) (options []option) {
	for i := range structure.NumField() {
		field := structure.Field(i)
		name, flag, _ := strings.Cut(field.Tag.Get("salt"), ",")
		switch {
		case field.Anonymous:
			for _, inner := range optionsOf(field.Type) {
				inner.index = slices.Insert(inner.index, 0, i)
				options = append(options, inner)
			}
		case name != "" && name != "-":
			options = append(options, option{name, []int{i}, flag == "orFalse"})
		}
	}
	return options
}

func decodeEach(target any, decode func(option, reflect.Value) error) error {
	var problems []error
	fields := reflect.ValueOf(target).Elem()
	for _, o := range optionsOf(fields.Type()) {
		if err := decode(o, fields.FieldByIndex(o.index)); err != nil {
			problems = append(problems, fmt.Errorf("option %s %w", o.name, err))
		}
	}
	return errors.Join(problems...)
}

func (o option) decode(setting any, field reflect.Value) error {
	if o.orFalse && setting == false {
		setting = nil
	}
	return decodeOption(setting, field.Addr().Interface())
}

func decodeOption(setting, target any) (err error) {
	if field, ok := target.(**value.Map); ok {
		*field, err = mapping(setting)
		return err
	}
	if setting == nil {
		return nil
	}
	switch field := target.(type) {
	case *string:
		if isCollection(setting) {
			return errors.New("must be text")
		}
		*field = pyval.Str(setting)
	case *bool:
		switch setting.(type) {
		case bool, int64:
			*field = pyval.Truthy(setting)
		default:
			return fmt.Errorf("must be True or False, not %s", pyval.Repr(setting))
		}
	case *DefaultOn:
		on := true
		err = decodeOption(setting, &on)
		field.Off = !on
	case *int:
		n, err := number(setting)
		*field = int(n)
		return err
	case *float64:
		*field, err = number(setting)
	case *time.Duration:
		seconds, err := number(setting)
		*field = time.Duration(seconds * float64(time.Second))
		return err
	case *[]string:
		if _, isMap := setting.(*value.Map); isMap {
			return errors.New("must be a list")
		}
		*field = textList(setting)
	case *Roots:
		*field, err = roots(setting)
	default:
		if err := value.Decode(setting, target); err != nil {
			return fmt.Errorf("has the wrong type: %w", err)
		}
	}
	return err
}

func isCollection(setting any) bool {
	switch setting.(type) {
	case []any, *value.Map:
		return true
	}
	return false
}

func number(setting any) (float64, error) {
	switch n := setting.(type) {
	case int64:
		return float64(n), nil
	case float64:
		return n, nil
	case bool:
		if !n {
			return 0, nil
		}
	case string:
		if parsed, err := strconv.ParseFloat(n, 64); err == nil {
			return parsed, nil
		}
	}
	return 0, fmt.Errorf("must be a number, not %s", pyval.Repr(setting))
}

func mapping(setting any) (*value.Map, error) {
	merged := value.NewMap()
	switch given := setting.(type) {
	case nil:
		return merged, nil
	case *value.Map:
		return given, nil
	case []any:
		for _, item := range given {
			entries, ok := item.(*value.Map)
			if !ok {
				return merged, errors.New("must be a mapping")
			}
			replace(merged, entries)
		}
		return merged, nil
	}
	return merged, errors.New("must be a mapping")
}

func textList(setting any) []string {
	items, isList := setting.([]any)
	if !isList {
		if !pyval.Truthy(setting) {
			return nil
		}
		items = []any{setting}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = pyval.Str(item)
	}
	return texts
}

func roots(setting any) (Roots, error) {
	envs, ok := setting.(*value.Map)
	if !ok {
		return nil, errors.New("must map each environment to a list of folders")
	}
	var all Roots
	for env, dirs := range envs.All() {
		root := Root{Env: pyval.Str(env), Patterns: textList(dirs)}
		for _, dir := range root.Patterns {
			if !strings.ContainsAny(dir, "*?[") {
				root.Dirs = append(root.Dirs, dir)
				continue
			}
			matches, err := filepath.Glob(dir)
			if err != nil {
				return nil, fmt.Errorf("has a bad pattern %q: %w", dir, err)
			}
			root.Dirs = append(root.Dirs, matches...)
		}
		all = append(all, root)
	}
	return all, nil
}
