package step

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// Invocation is a function with its arguments, as Salt's tools take it.
type Invocation struct {
	Function string                   `yaml:"fun,required" doc:"The function."`
	Args     []scenario.Data          `yaml:"arg" doc:"Its arguments. It gets the values that the YAML gives. As everywhere in Salt, key=value is a keyword argument."`
	Keywords map[string]scenario.Data `yaml:"kwarg" doc:"Its keyword arguments."`
	Flags    []scenario.Word          `yaml:"flags" doc:"Further options of the tool."`
}

// traits takes a tool with flags for one that can do anything, since a flag can name a file to write.
func (i Invocation) traits() scenario.Traits {
	return scenario.Traits{
		IsCommand: true, IsProgram: true, HasResults: true, Unit: "command", Call: scenario.Call{Function: i.Function},
		IsHarmless: len(i.Flags) == 0, Functions: []string{i.Function},
	}
}

// keyword matches what every Salt takes for a keyword argument, however it is quoted.
var keyword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_.-]*=([^=\n].*)?$`) })

// words are the function and its arguments on a command line.
func (i Invocation) words() []string {
	words := []string{i.Function}
	for _, arg := range i.Args {
		text, isText := arg.Value.(string)
		if !isText || !keyword().MatchString(text) {
			text = typed(arg.Value)
		}
		words = append(words, text)
	}
	for _, key := range slices.Sorted(maps.Keys(i.Keywords)) {
		text, isText := i.Keywords[key].Value.(string)
		if !isText || !i.leavesUnparsed(key) {
			text = typed(i.Keywords[key].Value)
		}
		words = append(words, key+"="+text)
	}
	return words
}

func (i Invocation) leavesUnparsed(key string) bool {
	for at, flag := range i.Flags {
		names, joined := strings.CutPrefix(string(flag), "--no-parse=")
		if (joined || at > 0 && i.Flags[at-1] == "--no-parse") && slices.Contains(strings.Split(names, ","), key) {
			return true
		}
	}
	return false
}

// typed is the word from which a tool reads a value. Salt's tools read each word as YAML, so text that would turn into
// something else is quoted.
func typed(v any) string {
	if text, isText := v.(string); isText && readsAsItself(text) {
		return text
	}
	return oneLine(v)
}

func readsAsItself(text string) bool {
	if text == "None" || strings.ContainsAny(text, "\t\r\n") {
		return false
	}
	// Salt leaves alone what is not YAML.
	again, err := saltyaml.Load([]byte(text), "argument")
	return err != nil || again == text
}

func oneLine(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		// Salt keeps the quotes around text that has a #.
		return strings.ReplaceAll(strconv.Quote(v), "#", `\x23`)
	case []any:
		for _, item := range v {
			parts = append(parts, oneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Map:
		for key, item := range v.All() {
			parts = append(parts, oneLine(key)+": "+oneLine(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	scalar, _, _ := strings.Cut(saltyaml.Dump(v), "\n")
	return scalar
}
