package textedit

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Salt searches files as bytes: a dot is one byte of a character, and \w, \s and IGNORECASE know only ASCII. The
// engine works on characters, so each byte above ASCII travels as one of a private range, which is in no class.
const byteRange = 0xe000

func spread(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	var out strings.Builder
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf {
			out.WriteByte(b)
		} else {
			out.WriteRune(byteRange + rune(b))
		}
	}
	return out.String()
}

func gather(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		out = append(out, byte(r))
	}
	return string(out)
}

// bytePattern compiles a pattern for text that was spread.
func bytePattern(pattern string, flags pyval.Flags) (*pyval.Pattern, error) {
	var out strings.Builder
	for rest := spread(pattern); rest != ""; {
		before, escaped, found := strings.Cut(rest, `\`)
		out.WriteString(before)
		if b, err := strconv.ParseUint(escaped[min(1, len(escaped)):min(3, len(escaped))], 16, 8); err == nil && escaped[0] == 'x' && b >= utf8.RuneSelf {
			out.WriteRune(byteRange + rune(b))
			rest = escaped[3:]
		} else if _, size := utf8.DecodeRuneInString(escaped); found {
			out.WriteString(`\` + escaped[:size])
			rest = escaped[size:]
		} else {
			break
		}
	}
	return pyval.Regexp(out.String(), flags)
}
