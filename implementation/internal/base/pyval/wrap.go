package pyval

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// WrapOptions are the settings of Python's textwrap that matter here.
type WrapOptions struct {
	Width int
	// KeepLongWords lets a word overflow its line, and KeepHyphenated forbids a break after a hyphen.
	KeepLongWords, KeepHyphenated bool
}

// Wrap breaks one paragraph into lines as Python's textwrap.wrap does, leaving its white space as it is.
func Wrap(text string, opts WrapOptions) ([]string, error) {
	if opts.Width <= 0 {
		return nil, fmt.Errorf("invalid width %d (must be > 0)", opts.Width)
	}
	var lines []string
	for chunks := wrapChunks([]rune(text), !opts.KeepHyphenated); len(chunks) > 0; {
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := opts.Width
		for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
			line, room = append(line, chunks[0]), room-len(chunks[0])
		}
		if len(chunks) > 0 && len(chunks[0]) > opts.Width {
			if !opts.KeepLongWords {
				cut := longWordCut(chunks[0], room, !opts.KeepHyphenated)
				line, chunks[0] = append(line, chunks[0][:cut]), chunks[0][cut:]
			} else if len(line) == 0 {
				line, chunks = chunks[:1], chunks[1:]
			}
		}
		if len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines, nil
}

func isBlank(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !unicode.IsSpace(r) })
}

func longWordCut(word []rune, room int, atHyphen bool) int {
	if head := strings.TrimLeft(string(word[:room]), "-"); atHyphen && strings.Contains(head, "-") {
		return room - len([]rune(head[strings.LastIndexByte(head, '-')+1:]))
	}
	return room
}

// wrapChunks splits text into words and the runs of white space between them.
func wrapChunks(text []rune, atHyphens bool) [][]rune {
	isSpace := func(i int) bool { return strings.ContainsRune(" \t\n\v\f\r", text[i]) }
	letter := func(i int) bool { return i >= 0 && i < len(text) && (unicode.IsLetter(text[i]) || text[i] == '_') }
	hyphen := func(i int) bool { return i >= 0 && i < len(text) && text[i] == '-' }
	// A hyphen is a place to break only with two letters on each side, and perhaps another hyphen between those.
	breaksBefore := func(i int) bool {
		return hyphen(i-1) && letter(i-2) && (letter(i-3) || hyphen(i-3) && letter(i-4)) &&
			letter(i) && (letter(i+1) || hyphen(i+1) && letter(i+2))
	}
	var chunks [][]rune
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isSpace(i) != isSpace(i-1) || atHyphens && breaksBefore(i) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}
