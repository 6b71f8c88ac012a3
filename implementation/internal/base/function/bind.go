package function

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// bind fills target, an argument struct, by Python's rules and with Python's messages.
func (s *Signature) bind(function string, args Args, target reflect.Value) error {
	short := function[strings.LastIndexByte(function, '.')+1:]
	misfit := func(format string, a ...any) error {
		return &ArgumentError{Message: short + "() " + fmt.Sprintf(format, a...), Usage: true}
	}

	given := make([]Optional[any], len(s.Params))
	rest := args.Positional
	for i, p := range s.Params {
		if len(rest) > 0 && !p.KeywordOnly {
			given[i], rest = Optional[any]{Value: rest[0], Given: true}, rest[1:]
		}
	}
	if len(rest) > 0 && s.VarArgs == "" {
		return misfit("takes %s but %s given", s.describeArity(), counted(len(args.Positional), "was", "were"))
	}

	extra := value.NewMap()
	var unknown []string
	for name, v := range args.keywords() {
		switch i := s.index(name); {
		case i >= 0 && given[i].Given:
			return misfit("got multiple values for argument '%s'", name)
		case i >= 0:
			given[i] = Optional[any]{Value: v, Given: true}
		case s.Keywords != "":
			extra.Set(name, v)
		case !strings.HasPrefix(name, "__"): // Salt's own bookkeeping, such as __pub_jid
			unknown = append(unknown, name+"="+pyval.Str(v))
		}
	}
	if len(unknown) > 0 {
		return BadArguments("The following keyword arguments are not valid: %s", strings.Join(unknown, ", "))
	}

	var missing []string
	for i, p := range s.Params {
		if p.Required && !given[i].Given {
			missing = append(missing, "'"+p.Name+"'")
		} else if err := p.fill(target.FieldByIndex(p.field), given[i]); err != nil {
			return BadArguments("Invalid value for '%s': %v", p.Name, err)
		}
	}
	if len(missing) > 0 {
		return misfit("missing %s: %s",
			counted(len(missing), "required positional argument", "required positional arguments"), inWords(missing))
	}

	if s.Keywords != "" {
		target.FieldByIndex(s.keywordsField).Set(reflect.ValueOf(extra))
	}
	if s.VarArgs != "" {
		if err := assign(target.FieldByIndex(s.varArgsField), append([]any{}, rest...)); err != nil {
			return BadArguments("Invalid value for '%s': %v", s.VarArgs, err)
		}
	}
	return nil
}

// fill sets a field from the caller's value or the default. None selects the default of a field
// that has no way to hold None.
func (p Param) fill(field reflect.Value, given Optional[any]) error {
	switch field.Kind() {
	case reflect.String, reflect.Int, reflect.Int64, reflect.Float64:
		given.Given = given.Given && given.Value != nil
	}
	switch {
	case given.Given:
		return assign(field, given.Value)
	case p.hasDefault:
		return assign(field, value.Clone(p.Default))
	}
	return nil
}

func (s *Signature) describeArity() string {
	least, most := 0, 0
	for _, p := range s.Params {
		if p.Required {
			least++
		}
		if !p.KeywordOnly {
			most++
		}
	}
	if least < most {
		return fmt.Sprintf("from %d to %d positional arguments", least, most)
	}
	return counted(most, "positional argument", "positional arguments")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func inWords(items []string) string {
	last := len(items) - 1
	if last < 2 {
		return strings.Join(items, " and ")
	}
	return strings.Join(items[:last], ", ") + ", and " + items[last]
}
