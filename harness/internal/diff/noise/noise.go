// Package noise takes out of a comparison of two texts whatever also differs between two runs of one side.
package noise

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"
)

// Varies stands for a part of a line that is not the same in two runs.
const Varies = "[varies]"

// Twice is a text as two runs of one side gave it.
type Twice [2]string

// line is one of the first run.
type line struct {
	text string
	// steady has the pieces between those that vary. It is nil for a line that does not vary.
	steady []string
	// loose is set if the second run has no line in its place.
	loose bool
}

// token keeps times, addresses and base64 in one piece.
var token = regexp.MustCompile(`(?s)[\pL\pN_+/.:-]+|.`)

func (t Twice) lines() []line {
	first, second := slices.Collect(strings.Lines(t[0])), slices.Collect(strings.Lines(t[1]))
	lines := make([]line, len(first))
	for i, text := range first {
		lines[i].text = text
	}
	if t[0] == t[1] {
		return lines
	}
	for _, op := range difflib.NewMatcher(first, second).GetOpCodes() {
		for i := op.I1; i < op.I2 && op.Tag != 'e'; i++ {
			if lines[i].loose = op.I2-op.I1 != op.J2-op.J1; !lines[i].loose {
				lines[i].steady = steadyPieces(first[i], second[op.J1+i-op.I1])
			}
		}
	}
	return lines
}

// steadyPieces compares word for word if only words differ, and else keeps what the lines start and end with.
func steadyPieces(first, second string) []string {
	a, b := token.FindAllString(first, -1), token.FindAllString(second, -1)
	wordForWord := slices.EqualFunc(a, b, func(x, y string) bool { return x == y || isWord(x) && isWord(y) })
	if wordForWord {
		pieces := []string{""}
		for i, word := range a {
			if word == b[i] {
				pieces[len(pieces)-1] += word
			} else {
				pieces = append(pieces, "")
			}
		}
		return pieces
	}
	// Random marks may agree by chance, so only a space or a mark of assignment ends what is kept.
	head, tail := 0, 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if strings.ContainsAny(a[i], " \t=") {
			head = i + 1
		}
	}
	for i := 1; i <= min(len(a), len(b))-head && a[len(a)-i] == b[len(b)-i]; i++ {
		if strings.TrimSpace(a[len(a)-i]) == "" {
			tail = i
		}
	}
	return []string{strings.Join(a[:head], ""), strings.Join(a[len(a)-tail:], "")}
}

func isWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func (l line) shown() string {
	if l.steady == nil {
		return l.text
	}
	return strings.Join(l.steady, Varies)
}

// fits reports whether a run might have given a text for this line.
func (l line) fits(text string) bool {
	if len(l.steady) < 2 {
		return text == l.text
	}
	rest, starts := strings.CutPrefix(text, l.steady[0])
	rest, fits := strings.CutSuffix(rest, l.steady[len(l.steady)-1])
	for _, piece := range l.steady[1 : len(l.steady)-1] {
		if fits {
			_, rest, fits = strings.Cut(rest, piece)
		}
	}
	return starts && fits
}

// Steady is the text without what varies.
func (t Twice) Steady() string { return join(t.lines()) }

func join(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		if !l.loose {
			text.WriteString(l.shown())
		}
	}
	return text.String()
}

// Apart gives the texts of two sides, which are equal if they differ by noise alone. alike turns what is particular to
// the second side's site into the first's.
func Apart(before, after Twice, alike *strings.Replacer) (string, string) {
	if before[0] == after[0] {
		return before[0], after[0]
	}
	a, b := before.lines(), after.lines()
	for _, op := range difflib.NewMatcher(slices.Collect(strings.Lines(before[0])), slices.Collect(strings.Lines(after[0]))).GetOpCodes() {
		next := op.I1
		for j := op.J1; j < op.J2; j++ {
			same := func(l line) bool { return l.fits(b[j].text) || b[j].fits(l.text) || l.text == alike.Replace(b[j].text) }
			if i := slices.IndexFunc(a[next:min(op.I2, next+farthest)], same); i >= 0 {
				next += i + 1
				a[next-1].loose = a[next-1].loose || b[j].loose
				b[j] = a[next-1]
			}
		}
	}
	return join(a), join(b)
}

// farthest is how many lines ahead a line's counterpart is looked for, which keeps a rewritten file quick.
const farthest = 100
