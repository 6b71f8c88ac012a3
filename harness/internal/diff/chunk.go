package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// chunk is one state, as state.show_lowstate gives it.
type chunk struct {
	*value.Map
	module, function, id, name string
	// subject tells it from the minion's others.
	subject string
}

// chunksIn reports whether an answer is a list of states, and not of errors.
func chunksIn(answer any) (chunks []chunk, ok bool) {
	list, isList := answer.([]any)
	perID := map[[2]string]int{}
	for _, item := range list {
		fields, isMapping := item.(*value.Map)
		if !isMapping {
			return nil, false
		}
		text := func(key string) string { return fmt.Sprint(fields.At(key)) }
		c := chunk{Map: fields, module: text("state"), function: text("fun"), id: text("__id__"), name: text("name")}
		// From 3008 on the target of a prereq is listed twice, once for its trial.
		if c.At("__prereq__") == true && slices.ContainsFunc(chunks, func(other chunk) bool { return other.tag() == c.tag() }) {
			continue
		}
		chunks = append(chunks, c)
		perID[[2]string{c.module, c.id}]++
	}
	for i, c := range chunks {
		if chunks[i].subject = fmt.Sprintf("%s: %s", c.module, c.id); perID[[2]string{c.module, c.id}] > 1 {
			chunks[i].subject += " (" + c.name + ")"
		}
	}
	return chunks, isList
}

func (c chunk) fullFunction() string { return c.module + "." + c.function }

// tag is the key of the state's result.
func (c chunk) tag() string { return strings.Join([]string{c.module, c.id, c.name, c.function}, "_|-") }

func (c chunk) hidesChanges() bool {
	return c.At("show_changes") == false || c.At("show_diff") == false
}

var (
	requisite = regexp.MustCompile(`^(?:require|watch|prereq|onchanges|onfail|listen|use)(?:_any|_all|_in)?$`)
	// mirrored are the requisites that the state at the other end has too. Releases differ in which they list.
	mirrored = regexp.MustCompile(`^(?:(?:require|watch|prereq|onchanges|onfail)_in|prerequired)$`)
)

// text has the function and the arguments, without Salt's own fields and whatever their order. Across releases watch
// counts as require, since 3008 turns one into the other where a state cannot react.
func (c chunk) text(acrossReleases bool) string {
	arguments := value.NewMap()
	for key, argument := range c.All() {
		name := fmt.Sprint(key)
		switch {
		case mirrored.MatchString(name):
		case strings.HasPrefix(name, "__") || name == "order" || name == "state" || name == "fun":
		case requisite.MatchString(name):
			if acrossReleases {
				name = strings.Replace(name, "watch", "require", 1)
			}
			known, _ := arguments.At(name).([]any)
			arguments.Set(name, withRequisites(known, argument))
		default:
			arguments.Set(name, argument)
		}
	}
	return c.fullFunction() + "\n" + saltyaml.Dump(sorted(arguments))
}

// withRequisites makes a sorted set, since their order has its effect only on that of the states.
func withRequisites(known []any, more any) []any {
	list, _ := more.([]any)
	for _, item := range list {
		mapping, isMapping := item.(*value.Map)
		for module, id := range mapping.All() {
			known = append(known, fmt.Sprint(module, " ", id))
		}
		if !isMapping {
			known = append(known, fmt.Sprint("id ", item))
		}
	}
	slices.SortFunc(known, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
	return slices.Compact(known)
}

func sorted(data any) any {
	switch data := data.(type) {
	case *value.Map:
		ordered := value.NewMap()
		for _, key := range slices.SortedFunc(slices.Values(data.Keys()), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
			ordered.Set(key, sorted(data.At(key)))
		}
		return ordered
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = sorted(item)
		}
		return items
	}
	return data
}
