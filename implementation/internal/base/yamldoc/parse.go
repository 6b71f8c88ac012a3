package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The parser descends from an older libyaml than Salt's, and refuses two things that Salt reads: a question mark
// within brackets, as in [salt://file?saltenv=dev], and JSON's escape \/. Code points that Unicode reserves for
// such private purposes carry them through.
const (
	maskedQuestionMark = "\ufdd0"
	maskedEscapedSlash = "\ufdd1"
)

// parse returns the root of the only document, or nil if there is none.
func parse(data []byte) (*yaml.Node, error) {
	documents, err := Documents(data)
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, secondDocumentError(documents[1].Line)
	}
	return documents[0].Content[0], nil
}

// Documents parses the first two documents of a text, which is enough to tell that it has too many.
func Documents(data []byte) ([]*yaml.Node, error) {
	documents, err := parseStrictly(data)
	if err == nil || bytes.ContainsAny(data, maskedQuestionMark+maskedEscapedSlash) {
		return documents, err
	}
	masked := mask(data)
	if len(masked) == len(data) {
		return nil, err
	}
	documents, err = parseStrictly(masked)
	for _, document := range documents {
		unmask(document)
	}
	return documents, err
}

func mask(data []byte) []byte {
	var out []byte
	previous := byte('\n') // the last byte that is not a space
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case bytes.HasPrefix(data[i:], []byte(`\\`)):
			out, i = append(out, `\\`...), i+1
		case bytes.HasPrefix(data[i:], []byte(`\/`)):
			out, i = append(out, maskedEscapedSlash...), i+1
		case c == '?' && (strings.IndexByte("\n[{,-?:", previous) < 0 || strings.IndexByte("-?:", previous) >= 0 && data[i-1] != ' '):
			out = append(out, maskedQuestionMark...) // It is inside a scalar, not the mark of a key.
		default:
			out = append(out, c)
		}
		if data[i] != ' ' {
			previous = data[i]
		}
	}
	return out
}

func unmask(n *yaml.Node) {
	slash := `\/`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	n.Value = strings.ReplaceAll(strings.ReplaceAll(n.Value, maskedQuestionMark, "?"), maskedEscapedSlash, slash)
	for _, child := range n.Content {
		unmask(child)
	}
}

// secondDocumentError holds the line at which an unwanted document starts.
type secondDocumentError int

func (secondDocumentError) Error() string {
	return "expected a single document in the stream, but found another document"
}

func parseStrictly(data []byte) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for range 2 {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}
