package document

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// MaxFileSize bounds a file.
const MaxFileSize = 1 << 20

// Parse reads one mapping, with its anchors and merge keys resolved. It returns nil if it cannot. what describes the
// mapping that is expected.
func Parse(text []byte, what string, problems *Problems) *yaml.Node {
	if len(text) > MaxFileSize {
		problems.Add(1, "the file is larger than %d bytes", MaxFileSize)
		return nil
	}
	documents, err := saltyaml.Documents(text)
	if len(documents) > 1 && documents[1].Content[0].ShortTag() != "!!null" {
		problems.Add(documents[1].Line, "a file holds one document, but a second document starts here")
	}
	switch {
	case err != nil:
		line, message := 1, err.Error()
		if parts := regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`).FindStringSubmatch(message); parts != nil {
			line, _ = strconv.Atoi(cmp.Or(parts[1], "1"))
			message = parts[2]
		}
		problems.Add(line, "not valid YAML: %s%s", message, hint(text))
	case len(documents) == 0 || documents[0].Content[0].Kind != yaml.MappingNode:
		problems.Add(1, "expected %s", what)
	default:
		return Expand(documents[0].Content[0], nil, problems)
	}
	return nil
}

// hint points at the usual causes of a syntax error that an editor does not show.
func hint(text []byte) string {
	for _, cause := range []struct{ pattern, advice string }{
		{`(?m)^ *\t`, "is indented with a tab, and YAML needs spaces"},
		{"(?m)(:|^ *)\u00a0", "has a no-break space where YAML needs a plain one"},
	} {
		if at := regexp.MustCompile(cause.pattern).FindIndex(text); at != nil {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), cause.advice)
		}
	}
	return ""
}

// HasFormat reports whether a document may be of the given format. One that does not say is refused for that later.
func HasFormat(root *yaml.Node, format int, problems *Problems) bool {
	given := Lookup(root, "format")
	if given != nil && given.Value != strconv.Itoa(format) {
		problems.Add(given.Line, "format: this release reads format %d, not %s", format, show(given))
		return false
	}
	return true
}

// ParsePart is Parse for a file that another includes. Problems at its nodes' lines then name that file.
func ParsePart(name string, text []byte, what string, problems *Problems) *yaml.Node {
	problems.Parts = append(problems.Parts, name)
	offset, own := partLines*len(problems.Parts), &Problems{}
	root := Parse(text, what, own)
	for _, problem := range own.List {
		problems.Add(offset+problem.Line, "%s", problem.Message)
	}
	for nodes := []*yaml.Node{root}; root != nil && len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		nodes[0].Line += offset
	}
	return root
}

// ReadFile decodes a file of a format into a struct. what describes the mapping that is expected.
func ReadFile(name string, format int, what string, into any) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	problems := &Problems{File: name}
	if root := Parse(text, what, problems); root != nil && HasFormat(root, format, problems) {
		Decoder{Problems: problems}.Decode(root, into, "the file")
	}
	return problems.Err()
}
