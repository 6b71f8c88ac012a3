package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// MaxFileSize bounds a scenario file.
const MaxFileSize = 1 << 20

// Parse reads a scenario with some of its parameters overridden. It leaves fixtures unread, which is enough for
// judging a record. The error is a *Problems.
func Parse(file string, text []byte, overrides map[string]string) (*Scenario, error) {
	s, problems := parse(file, text, overrides)
	return problems.or(s)
}

func parse(file string, text []byte, overrides map[string]string) (*Scenario, *Problems) {
	problems := &Problems{File: file}
	root := parseYAML(text, problems)
	if root == nil {
		return nil, problems
	}
	plain := &expander{problems: problems}
	if root = plain.expand(root, 0); plain.tooBig {
		return nil, problems
	}
	if format := lookUp(root.Content, "format"); format != nil && format.Value != strconv.Itoa(Format) {
		problems.add(format.Line, "format: this release reads format %d, not %s", Format, show(format))
		return nil, problems
	}
	root = (&expander{problems: problems, params: parameters(root, overrides, problems)}).expand(root, 0)
	s := &Scenario{}
	decoder{problems}.decode(root, reflect.ValueOf(s).Elem(), "scenario")
	s.applyDefaults(problems)
	validator{s, problems}.validate()
	return s, problems
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// hint points at the usual causes of a syntax error that an editor does not show.
func hint(text []byte) string {
	for _, cause := range []struct{ pattern, advice string }{
		{`(?m)^ *\t`, "is indented with a tab, and YAML needs spaces"},
		{"(?m)(:|^ *)\u00a0", "has a no-break space where YAML needs a plain one"},
		{"(?m)^```", "is a Markdown fence"},
	} {
		if at := regexp.MustCompile(cause.pattern).FindIndex(text); at != nil {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), cause.advice)
		}
	}
	return ""
}

func parseYAML(text []byte, problems *Problems) *yaml.Node {
	if len(text) > MaxFileSize {
		problems.add(1, "the file is larger than %d bytes", MaxFileSize)
		return nil
	}
	var document, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	err := documents.Decode(&document)
	if err == nil {
		if err = documents.Decode(&second); err == nil && second.Content[0].ShortTag() != "!!null" {
			problems.add(second.Line, "a file holds one scenario, but a second document starts here")
		}
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		line, message := 1, err.Error()
		if parts := syntaxError.FindStringSubmatch(message); parts != nil {
			line, _ = strconv.Atoi(cmp.Or(parts[1], "1"))
			message = parts[2]
		}
		problems.add(line, "not valid YAML: %s%s", message, hint(text))
	case len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode:
		problems.add(1, "expected a scenario: a mapping with format, name, nodes, steps and checks")
	default:
		return document.Content[0]
	}
	return nil
}
