// Package textedit computes the edits of Salt's file functions, and their diffs. It touches no file.
package textedit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
	"golang.org/x/text/encoding/charmap"
)

const contextLines = 3

// Lines splits text after each newline.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// BareLines splits text into lines without their endings.
func BareLines(text string) []string {
	lines := Lines(text)
	for i, line := range lines {
		lines[i] = chomp(line)
	}
	return lines
}

func chomp(line string) string { return strings.TrimRight(line, "\r\n") }

// Terminate ends text with a line ending, unless it is empty or has one.
func Terminate(text, ending string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + ending
}

// Diff is the unified diff that Salt shows for two texts, or "" if they are equal.
func Diff(before, after string) string {
	return strings.Join(DiffLines(Lines(before), Lines(after), "", ""), "")
}

// DiffLines returns the pieces of a unified diff as Python's difflib yields them: the headers
// end in a newline, and the other lines end as they were given.
func DiffLines(before, after []string, beforeName, afterName string) []string {
	if slices.Equal(before, after) {
		return nil
	}
	out := []string{"--- " + beforeName + "\n", "+++ " + afterName + "\n"}
	add := func(mark string, lines []string) {
		for _, line := range lines {
			out = append(out, mark+asUnicode(line))
		}
	}
	for _, hunk := range difflib.NewMatcher(before, after).GetGroupedOpCodes(contextLines) {
		first, last := hunk[0], hunk[len(hunk)-1]
		out = append(out, fmt.Sprintf("@@ -%s +%s @@\n", span(first.I1, last.I2), span(first.J1, last.J2)))
		for _, op := range hunk {
			if op.Tag == 'e' {
				add(" ", before[op.I1:op.I2])
				continue
			}
			add("-", before[op.I1:op.I2])
			add("+", after[op.J1:op.J2])
		}
	}
	return out
}

func span(start, stop int) string {
	switch stop - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, stop-start)
}

// asUnicode reads a line that is not UTF-8 as Latin-1, as Salt's diffs do.
func asUnicode(line string) string {
	if utf8.ValidString(line) {
		return line
	}
	text, _ := charmap.ISO8859_1.NewDecoder().String(line) // every byte is a character
	return text
}

// IsText guesses from its first bytes, as Salt does, whether data is text.
func IsText(data string) bool {
	const sampleSize = 512
	sample := data[:min(len(data), sampleSize)]
	if strings.Contains(sample, "\x00") {
		return false
	}
	// The sample may end inside a character.
	for len(sample) < len(data) && len(sample) < sampleSize+utf8.UTFMax && !utf8.RuneStart(data[len(sample)]) {
		sample = data[:len(sample)+1]
	}
	odd := 0
	for _, c := range []byte(sample) {
		if c > '~' || c < ' ' && !strings.ContainsRune("\n\r\t\f\b", rune(c)) {
			odd++
		}
	}
	return utf8.ValidString(sample) || odd*10 <= len(sample)*3
}

// Describe is Diff, or for binary data a note of what replaces what.
func Describe(before, after string) string {
	switch wasText, isText := IsText(before), IsText(after); {
	case before == after:
		return ""
	case wasText && isText:
		return Diff(before, after)
	case wasText:
		return "Replace text file with binary file"
	case isText:
		return "Replace binary file with text file"
	}
	return "Replace binary file"
}
