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
	if problem == "found character that cannot start any token" && line <= len(ends) {
		text := string(data[:ends[line-1]-1])
		if strings.Contains(text[strings.LastIndexByte(text, '\n')+1:], "\t") {
			problem += " (a tab cannot indent YAML)"
		}
	}
	return &Error{File: filename, Line: line, Problem: problem}
}
