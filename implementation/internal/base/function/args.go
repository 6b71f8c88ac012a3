package function

import (
	"iter"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// keywordMarker flags the map that carries keyword arguments inside an argument list.
const keywordMarker = "__kwarg__"

// Args are the arguments of one call, as Salt values. Keywords may be nil.
type Args struct {
	Positional []any
	Keywords   *value.Map
}

// Positional returns arguments given by position. Go values are converted with value.From.
func Positional(values ...any) Args {
	args := Args{Positional: make([]any, len(values))}
	for i, v := range values {
		args.Positional[i] = value.From(v)
	}
	return args
}

// With returns a copy of the arguments with one more keyword. v is converted with value.From.
func (a Args) With(name string, v any) Args {
	keywords := value.NewMap()
	for k, old := range a.keywords() {
		keywords.Set(k, old)
	}
	keywords.Set(name, value.From(v))
	return Args{Positional: a.Positional, Keywords: keywords}
}

// FromWire splits the argument list of a job, leaving strings as they are.
func FromWire(list []any) Args {
	args := Args{Keywords: value.NewMap()}
	for _, item := range list {
		args.addValue(item)
	}
	return args
}

// Wire returns the argument list of a job: keywords travel last, in a map marked __kwarg__.
func (a Args) Wire() []any {
	list := append([]any{}, a.Positional...)
	keywords := value.NewMap(keywordMarker, true)
	for name, v := range a.keywords() {
		keywords.Set(name, v)
	}
	if keywords.Len() > 1 {
		list = append(list, keywords)
	}
	return list
}

func (a *Args) addValue(item any) {
	marked, ok := item.(*value.Map)
	if !ok || marked.At(keywordMarker) != true {
		a.Positional = append(a.Positional, item)
		return
	}
	for name, v := range marked.All() {
		if name != keywordMarker {
			a.Keywords.Set(name, v)
		}
	}
}

func (a Args) keywords() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		if a.Keywords == nil {
			return
		}
		for name, v := range a.Keywords.All() {
			if !yield(pyval.Str(name), v) {
				return
			}
		}
	}
}

// UserKeywords returns keywords without Salt's own, whose names start with two underscores.
func UserKeywords(keywords *value.Map) *value.Map {
	kept := value.NewMap()
	for name, v := range (Args{Keywords: keywords}).keywords() {
		if !strings.HasPrefix(name, "__") {
			kept.Set(name, v)
		}
	}
	return kept
}
