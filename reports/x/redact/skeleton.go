package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// skeleton is the letters and digits of a text, in lower case. Quoting, wrapping, indenting and a diff's marks change
// only what lies between them, so a value has the same skeleton in JSON, YAML, a Python repr and a command line.
type skeleton struct {
	letters string
	// spans has the place in the text of each byte of letters.
	spans []span
}

// span is a range of bytes.
type span struct{ from, to int }

// skeletonOf can read escapes such as \n, \u00e9, %20 and &amp; as what they stand for.
func skeletonOf(text string, unescape bool) skeleton {
	letters, spans := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for at := 0; at < len(text); {
		r, size := nextRune(text[at:], unescape)
		if isLetter(r) {
			letters = utf8.AppendRune(letters, unicode.ToLower(r))
		}
		for len(spans) < len(letters) {
			spans = append(spans, span{at, at + size})
		}
		at += size
	}
	return skeleton{string(letters), spans}
}

func isLetter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxLatin1 && r != utf8.RuneError && (unicode.IsSymbol(r) || unicode.IsMark(r))
}

func mayHaveEscapes(text string) bool { return strings.ContainsAny(text, "\\%&\x1b") }

// breaksAt reports whether a word starts or ends before a position of letters.
func (s skeleton) breaksAt(i int) bool {
	return i == 0 || i == len(s.letters) || s.spans[i-1].to < s.spans[i].from
}

// wordEnd is the end of the word in which a position lies.
func (s skeleton) wordEnd(i int) int {
	i++
	for !s.breaksAt(i) {
		i++
	}
	return i
}

// wordStart is the start of the word in which a position lies.
func (s skeleton) wordStart(i int) int {
	for !s.breaksAt(i) {
		i--
	}
	return i
}

// wordsAround lists the words that have a part in letters[from:to].
func (s skeleton) wordsAround(from, to int) []string {
	var words []string
	for from = s.wordStart(from); from < to; from += len(words[len(words)-1]) {
		words = append(words, s.letters[from:s.wordEnd(from)])
	}
	return words
}

// inText gives the place of letters[from:to].
func (s skeleton) inText(from, to int) span { return span{s.spans[from].from, s.spans[to-1].to} }

func nextRune(text string, unescape bool) (rune, int) {
	if unescape && mayHaveEscapes(text[:1]) {
		if r, size := escapedRune(text); size > 0 {
			return r, size
		}
	}
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		r = rune(text[0]) // As \xff reads, below.
	}
	return r, size
}

// escapedRune gives size 0 if the text starts with no escape. Text that was escaped twice has more backslashes.
func escapedRune(text string) (r rune, size int) {
	if r, size := escapedBytes(text); size > 0 {
		return r, size
	}
	const longestCode = 12
	code := text[:min(len(text), longestCode)]
	switch text[0] {
	case '&':
		entity, _, ended := strings.Cut(code, ";")
		if plain := html.UnescapeString(entity + ";"); ended && utf8.RuneCountInString(plain) == 1 {
			return []rune(plain)[0], len(entity) + 1
		}
	case '\x1b':
		if rest := strings.TrimLeft(code[1:], "[0123456789;"); strings.HasPrefix(rest, "m") {
			return ' ', len(code) - len(rest) + 1
		}
	case '\\':
		return backslashedRune(text)
	}
	return 0, 0
}

func backslashedRune(text string) (r rune, size int) {
	slashes := backslashes(text)
	rest := text[slashes:]
	if rest != "" && strings.IndexByte("nrt", rest[0]) >= 0 {
		return ' ', slashes + 1
	}
	if r, ok := codeAfter(rest, "U", 8, 16); ok {
		return r, slashes + 9
	}
	r, ok := codeAfter(rest, "u", 4, 16)
	if !ok {
		return '\\', slashes
	}
	size = slashes + 5
	more := backslashes(text[size:])
	if low, ok := codeAfter(text[size+more:], "u", 4, 16); ok && utf16.IsSurrogate(r) {
		return utf16.DecodeRune(r, low), size + more + 5
	}
	return r, size
}

func backslashes(text string) int { return len(text) - len(strings.TrimLeft(text, `\`)) }

// escapedBytes reads \xc3\xa9, \303\251 and %C3%A9 as UTF-8, and \xe9 as Latin-1.
func escapedBytes(text string) (r rune, size int) {
	var decoded []byte
	var ends []int
	for len(decoded) == 0 || !utf8.FullRune(decoded) {
		b, n := escapedByte(text[size:])
		if n == 0 {
			break
		}
		size += n
		decoded, ends = append(decoded, b), append(ends, size)
	}
	if len(decoded) == 0 {
		return 0, 0
	}
	if r, n := utf8.DecodeRune(decoded); n > 1 {
		return r, ends[n-1]
	}
	return rune(decoded[0]), ends[0]
}

func escapedByte(text string) (b byte, size int) {
	slashes := backslashes(text)
	if r, ok := codeAfter(text, "%", 2, 16); ok {
		return byte(r), 3
	} else if slashes == 0 {
		return 0, 0
	} else if r, ok := codeAfter(text[slashes:], "x", 2, 16); ok {
		return byte(r), slashes + 3
	} else if r, ok := codeAfter(text[slashes:], "", 3, 8); ok {
		return byte(r), slashes + 3
	}
	return 0, 0
}

func codeAfter(text, prefix string, digits, base int) (rune, bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(rest[:digits], base, 31)
	return rune(code), err == nil
}
