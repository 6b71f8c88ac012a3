package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// Argument is a value for a function. Salt's tools read each word of a command line as YAML once more, so text that
// would turn into something else is quoted.
type Argument struct {
	// Text is the value as the file has it, and Typed what makes a tool read that value.
	Text, Typed string
}

// keyword matches what every Salt takes for a keyword argument, however it is quoted.
var keyword = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*=([^=\n].*)?$`)

func (d decoder) argument(node *yaml.Node) Argument {
	text, isText := d.data(node).Value.(string)
	switch {
	case !isText:
		return Argument{Text: d.flow(node), Typed: d.flow(node)}
	case readsAsItself(text):
		return Argument{Text: text, Typed: text}
	}
	return Argument{Text: text, Typed: quote(text)}
}

func readsAsItself(text string) bool {
	if text == "None" || strings.ContainsAny(text, "\t\r\n") {
		return false
	}
	// Salt leaves alone what is not YAML.
	again, err := saltyaml.Load([]byte(text), "argument")
	return err != nil || again == text
}

// quote hides # too, since Salt keeps the quotes around text that has one.
func quote(text string) string { return strings.ReplaceAll(strconv.Quote(text), "#", `\x23`) }

// flow writes a node as one line of YAML.
func (d decoder) flow(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, d.flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			parts = append(parts, d.flow(pair[0])+": "+d.flow(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	switch v := d.data(node).Value.(type) {
	case string:
		return quote(v)
	case nil:
		return "null"
	}
	return node.Value
}

// Words are the function and its arguments on a command line.
func (r Run) Words() []string {
	words := []string{r.Function}
	for _, arg := range r.Args {
		if keyword.MatchString(arg.Text) {
			words = append(words, arg.Text)
		} else {
			words = append(words, arg.Typed)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.Keywords)) {
		if r.leavesUnparsed(key) {
			words = append(words, key+"="+r.Keywords[key].Text)
		} else {
			words = append(words, key+"="+r.Keywords[key].Typed)
		}
	}
	return words
}

func (r Run) leavesUnparsed(key string) bool {
	for i, flag := range r.Flags {
		names, joined := strings.CutPrefix(string(flag), "--no-parse=")
		if (joined || i > 0 && r.Flags[i-1] == "--no-parse") && slices.Contains(strings.Split(names, ","), key) {
			return true
		}
	}
	return false
}
