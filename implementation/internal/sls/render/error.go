package render

import (
	"fmt"
	"strings"
)

const (
	contextLines   = 5
	maxContextLine = 400
)

// Error is a failure at a known line. For YAML and JSON that follow Jinja, the line counts in Jinja's output,
// which the message quotes.
type Error struct {
	Problem string
	File    string
	Line    int

	text  string
	cause error
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s; line %d of %s", e.Problem, e.Line, e.File)
	lines := strings.Split(strings.TrimSuffix(e.text, "\n"), "\n")
	if e.text == "" || e.Line < 1 || e.Line > len(lines) {
		return message
	}
	first, last := max(0, e.Line-1-contextLines), min(len(lines), e.Line+contextLines)
	quoted := []string{message, "", "---"}
	if first > 0 {
		quoted = append(quoted, "[...]")
	}
	for i := first; i < last; i++ {
		line := strings.TrimSuffix(lines[i], "\r")
		if len(line) > maxContextLine {
			line = line[:maxContextLine] + "[...]"
		}
		if i == e.Line-1 {
			line += "    <======================"
		}
		quoted = append(quoted, strings.ToValidUTF8(line, "\ufffd"))
	}
	if last < len(lines) {
		quoted = append(quoted, "[...]")
	}
	return strings.Join(append(quoted, "---"), "\n")
}

func (e *Error) Unwrap() error { return e.cause }
