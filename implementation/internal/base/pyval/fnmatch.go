package pyval

import (
	"strings"
	"unicode/utf8"
)

// HasGlob reports whether pattern holds a character that is special to Fnmatch.
func HasGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Fnmatch is Python's fnmatch on Linux: case matters, * and ? match any character including "/", [!a-z] is a
// negated set, and a backslash is an ordinary character. It never allocates and takes at most quadratic time.
func Fnmatch(name, pattern string) bool { return FnmatchWhile(name, pattern, nil) }

// FnmatchWhile is Fnmatch that asks proceed, unless that is nil, each time it backtracks, and gives up if told to.
func FnmatchWhile(name, pattern string, proceed func() bool) bool {
	var retryName, retryPattern string
	starred := false
	for {
		switch {
		case pattern == "" && name == "":
			return true
		case pattern != "" && pattern[0] == '*':
			pattern = pattern[1:]
			starred, retryName, retryPattern = true, name, pattern
			continue
		case pattern != "" && name != "":
			r, size := utf8.DecodeRuneInString(name)
			if rest, ok := matchOne(r, pattern); ok {
				name, pattern = name[size:], rest
				continue
			}
		}
		if !starred || retryName == "" || proceed != nil && !proceed() {
			return false
		}
		_, size := utf8.DecodeRuneInString(retryName)
		retryName = retryName[size:]
		name, pattern = retryName, retryPattern
	}
}

// matchOne matches r against the first element of pattern.
func matchOne(r rune, pattern string) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	rest = pattern[size:]
	if first == '[' {
		set, negated := strings.CutPrefix(rest, "!")
		// A bracket in first place is a member, and a set that never closes is plain text.
		if set != "" {
			if end := strings.IndexByte(set[1:], ']') + 1; end > 0 {
				return set[end+1:], inSet(r, set[:end]) != negated
			}
		}
	}
	return rest, first == '?' || first == r
}

func inSet(r rune, set string) bool {
	for set != "" {
		low, size := utf8.DecodeRuneInString(set)
		high := low
		set = set[size:]
		if len(set) > 1 && set[0] == '-' {
			high, size = utf8.DecodeRuneInString(set[1:])
			set = set[1+size:]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
