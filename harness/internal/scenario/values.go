package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/implementation/value"
)

// valueMark stands for a value that an earlier step has kept.
var valueMark = regexp.MustCompile(`@[A-Z][A-Z0-9_]*@`)

// Values are those that steps have kept, as JSON, by name.
type Values map[string]json.RawMessage

// Take adds those that a step keeps of a result.
func (values Values) Take(step *Step, result json.RawMessage) error {
	for name, path := range step.Keep {
		found, err := pattern.Pick(pattern.Decode(result), path)
		if err != nil {
			return fmt.Errorf("cannot keep %s: %w", name, err)
		}
		values[name], _ = json.Marshal(found) // It came from JSON.
	}
	return nil
}

// Text is a value as it is written into a longer text.
func (values Values) Text(name string) string {
	text := string(values[name])
	_ = json.Unmarshal(values[name], &text) // What is not text stays JSON.
	return text
}

func (values Values) inText(text string) string {
	return valueMark.ReplaceAllStringFunc(text, func(mark string) string {
		if name := strings.Trim(mark, "@"); values[name] != nil {
			return values.Text(name)
		}
		return mark
	})
}

// inData keeps the type of a value whose mark stands alone.
func (values Values) inData(text string) any {
	if name := strings.Trim(text, "@"); text == "@"+name+"@" && values[name] != nil {
		typed, _ := value.ParseJSON(values[name]) // It is JSON.
		return typed
	}
	return values.inText(text)
}

// Fill copies a part of a scenario, with the values in place of their marks. It leaves the steps of a group alone.
func Fill[T any](values Values, part T) T {
	rewriter{values.inText, values.inData}.rewrite(reflect.ValueOf(&part).Elem())
	return part
}

// Kept lists the names of the values that a part of a scenario uses.
func (s *Scenario) Kept(part any) []string {
	if !s.KeepsValues() {
		return nil
	}
	return slices.DeleteFunc(namesIn(part), func(name string) bool { return s.keeperOf(name) == nil })
}

func namesIn(part any) (names []string) {
	for _, mark := range marksIn(part, valueMark) {
		if mark != RootMark {
			names = append(names, strings.Trim(mark, "@"))
		}
	}
	return names
}

func marksIn(part any, mark *regexp.Regexp) (found []string) {
	note := func(text string) string {
		found = append(found, mark.FindAllString(text, -1)...)
		return text
	}
	rewriter{note, func(text string) any { return note(text) }}.rewrite(reflect.ValueOf(&part).Elem())
	slices.Sort(found)
	return slices.Compact(found)
}

func (s *Scenario) keeperOf(name string) *Step {
	for _, step := range s.AllSteps() {
		if _, keeps := step.Keep[name]; keeps {
			return step
		}
	}
	return nil
}

// KeepsValues reports whether any step does.
func (s *Scenario) KeepsValues() bool {
	return slices.ContainsFunc(s.AllSteps(), func(step *Step) bool { return len(step.Keep) > 0 })
}

// Widened is a glob with a star in place of each mark, for what is asked of the site before the values are known.
func (s *Scenario) Widened(glob string) string {
	for _, name := range s.Kept(glob) {
		glob = strings.ReplaceAll(glob, "@"+name+"@", "*")
	}
	return glob
}

// rewriter changes the texts of a value, and copies whatever it refers to first.
type rewriter struct {
	inText func(string) string
	inData func(string) any
}

func (r rewriter) rewrite(v reflect.Value) {
	if !v.CanSet() && v.Kind() != reflect.Struct || v.IsZero() || v.Type() == reflect.TypeFor[[]Step]() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.inText(v.String()))
	case reflect.Pointer:
		v.Set(r.copy(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(r.copy(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.rewrite(v.Index(i))
		}
	case reflect.Map:
		rewritten := reflect.MakeMap(v.Type())
		for key, item := range v.Seq2() {
			rewritten.SetMapIndex(r.copy(key), r.copy(item))
		}
		v.Set(rewritten)
	case reflect.Struct:
		r.rewriteFields(v)
	}
}

func (r rewriter) rewriteFields(v reflect.Value) {
	if v.Type() == reflect.TypeFor[Data]() {
		v.Set(reflect.ValueOf(Data{Value: r.data(v.Interface().(Data).Value)}))
		return
	}
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("marks") != "-" {
			r.rewrite(v.Field(i))
		}
	}
}

func (r rewriter) copy(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	r.rewrite(clone)
	return clone
}

func (r rewriter) data(v any) any {
	switch v := v.(type) {
	case string:
		return r.inData(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.data(item)
		}
		return items
	case *value.Map:
		fields := value.NewMap()
		for key, item := range v.All() {
			if text, isText := key.(string); isText {
				key = r.inText(text)
			}
			fields.Set(key, r.data(item))
		}
		return fields
	}
	return v
}
