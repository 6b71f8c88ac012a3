package yamldoc

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"
)

// Error says where a document is wrong.
type Error struct {
	File    string
	Line    int // counted from 1
	Problem string
}

func (e *Error) Error() string {
	if e.File == "" {
		return fmt.Sprintf("line %d: %s", e.Line, e.Problem)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem)
}

// syntaxError finds the line of a parser's complaint. The parser names the start of the enclosing block, which may be
// the top of a long file, or no line at all. The line at fault ends the shortest prefix that fails in the same way.
func syntaxError(data []byte, filename string, cause error) error {
	var second secondDocumentError
	if errors.As(cause, &second) {
		return &Error{File: filename, Line: int(second), Problem: cause.Error()}
	}
	problem := strings.TrimPrefix(cause.Error(), "yaml: ")
	earliest := 1
	if where, rest, ok := strings.Cut(problem, ": "); ok && strings.HasPrefix(where, "line ") {
		earliest, _ = strconv.Atoi(strings.TrimPrefix(where, "line "))
		problem = rest
	}
	var ends []int
	for i, c := range data {
		if c == '\n' || i == len(data)-1 {
			ends = append(ends, i+1)
		}
	}
	earliest = max(1, min(earliest, len(ends)))
	line := earliest + sort.Search(len(ends)-earliest, func(i int) bool {
		_, err := parse(data[:ends[earliest-1+i]])
		return err != nil && err.Error() == cause.Error()
	})
	lines := strings.Split(string(data), "\n")
	return &Error{File: filename, Line: line, Problem: problem + hint(lines[:min(line, len(lines))])}
}

// hint points out a cause that the eye cannot see, in the last of the lines or the one before it.
func hint(lines []string) string {
	last := lines[len(lines)-1]
	switch {
	case strings.Contains(last[:len(last)-len(strings.TrimLeft(last, " \t"))], "\t"):
		return " (a tab cannot indent YAML)"
	case strings.Contains(strings.Join(lines[max(0, len(lines)-2):], ""), "\u00a0"):
		return " (a no-break space, U+00A0, on this line or the one before is not a space to YAML)"
	}
	return ""
}
