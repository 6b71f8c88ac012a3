package result

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/reports/internal/series"
)

// Plain escapes control characters, so that text from minions, logs and scenarios cannot steer a terminal.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// PlainLines is Plain for text of several lines.
func PlainLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, Plain(strings.TrimRight(line, "\r\n")))
	}
	return strings.Join(lines, "\n")
}

// Shorten cuts text to about that many bytes, and says how many it left out.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s ... (%s more bytes)", strings.ToValidUTF8(text[:limit], ""), series.Thousands(len(text)-limit))
}

// Count writes "1 minion" and "2 minions".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
