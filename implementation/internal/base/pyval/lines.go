package pyval

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace is Python's idea of white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// Lines yields what str.splitlines returns.
func Lines(text string, keepEnds bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			start := strings.IndexAny(rest, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
			if start < 0 {
				yield(rest)
				return
			}
			_, size := utf8.DecodeRuneInString(rest[start:])
			if strings.HasPrefix(rest[start:], "\r\n") {
				size++
			}
			end := start + size
			if keepEnds {
				start = end
			}
			if !yield(rest[:start]) {
				return
			}
			rest = rest[end:]
		}
	}
}
