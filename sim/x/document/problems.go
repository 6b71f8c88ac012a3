package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Problems is everything wrong with one file.
type Problems struct {
	File string
	// Parts are the files that it includes. Their lines count on from multiples of partLines.
	Parts []string
	List  []Problem
}

// partLines is more than a file can have.
const partLines = 2 * MaxFileSize

// Problem is one mistake. Line is 0 if it lies in what the command line set.
type Problem struct {
	Line    int
	Message string
}

func (p *Problems) Error() string {
	list := slices.SortedStableFunc(slices.Values(p.List), func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	lines := make([]string, len(list))
	for i, problem := range list {
		file := append([]string{p.File}, p.Parts...)[problem.Line/partLines]
		lines[i] = fmt.Sprintf("%s:%d: %s", file, problem.Line%partLines, problem.Message)
		if problem.Line == 0 {
			lines[i] = p.File + ": " + problem.Message
		}
	}
	return strings.Join(lines, "\n")
}

// Add notes a problem, once.
func (p *Problems) Add(line int, format string, args ...any) {
	if problem := (Problem{line, fmt.Sprintf(format, args...)}); !slices.Contains(p.List, problem) {
		p.List = append(p.List, problem)
	}
}

// Err is nil if there are no problems.
func (p *Problems) Err() error {
	if len(p.List) == 0 {
		return nil
	}
	return p
}
