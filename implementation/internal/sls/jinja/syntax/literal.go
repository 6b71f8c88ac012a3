package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	decimalDigits = "0123456789"
	maxDigits     = 4300 // Python's limit too
)

// token reads the name, literal or operator that comes next, and says how long it is.
func (l *lexer) token() (token, int) {
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first >= '0' && first <= '9':
		return l.number()
	case first == '"' || first == '\'':
		return l.quoted()
	case first == '_' || unicode.IsLetter(first):
		size := len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool {
			return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		}))
		return token{kind: nameToken, text: rest[:size]}, size
	}
	switch pair := rest[:min(2, len(rest))]; pair {
	case "//", "**", "==", "!=", ">=", "<=":
		return token{kind: operatorToken, text: pair}, 2
	}
	if !strings.ContainsRune("+-/*%~[](){}><=.:|,;", first) {
		fail(l.line, "unexpected char %q", first)
	}
	return token{kind: operatorToken, text: rest[:1]}, 1
}

// digitRun measures the digits at the start of s, with single underscores before any but the first.
func digitRun(s, digits string) int {
	size := 0
	for size < len(s) {
		next := size
		if s[next] == '_' && size > 0 && next+1 < len(s) {
			next++
		}
		if strings.IndexByte(digits, s[next]) < 0 {
			break
		}
		size = next + 1
	}
	return size
}

func (l *lexer) number() (token, int) {
	rest := l.rest()
	size := digitRun(rest, decimalDigits)
	// After a dot, as in pairs.0.1, digits are an index.
	if end := floatEnd(rest, size); end > size && !strings.HasSuffix(l.source[:l.pos], ".") {
		f, _ := strconv.ParseFloat(strings.ReplaceAll(rest[:end], "_", ""), 64) // Too large is infinity, as in Python.
		return token{kind: numberToken, number: f}, end
	}
	if rest[0] == '0' {
		size = digitRun(rest, "0")
		if len(rest) > 2 {
			digits := map[byte]string{'b': "01", 'o': "01234567", 'x': decimalDigits + "abcdefABCDEF"}[rest[1]|0x20]
			if run := digitRun(rest[2:], digits); run > 0 {
				size = 2 + run
			}
		}
	}
	if size > maxDigits {
		fail(l.line, "a number is longer than the limit of %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(rest[:size], 0)
	if n.IsInt64() {
		return token{kind: numberToken, number: n.Int64()}, size
	}
	return token{kind: numberToken, number: n}, size
}

// floatEnd extends the digits in s[:end] by a fraction and an exponent, where they follow.
func floatEnd(s string, end int) int {
	if strings.HasPrefix(s[end:], ".") {
		if run := digitRun(s[end+1:], decimalDigits); run > 0 {
			end += 1 + run
		}
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		start := end + 1
		if s[start] == '+' || s[start] == '-' {
			start++
		}
		if run := digitRun(s[start:], decimalDigits); run > 0 {
			end = start + run
		}
	}
	return end
}

func (l *lexer) quoted() (token, int) {
	rest := l.rest()
	var text strings.Builder
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == rest[0]:
			return token{kind: stringToken, text: text.String()}, i + 1
		case c == '\\' && i+1 < len(rest):
			decoded, size := l.escape(rest[i+1:])
			text.WriteString(decoded)
			i += size
		case c == '\n':
			text.WriteString(l.Newline)
		default:
			text.WriteByte(c)
		}
	}
	fail(l.line, "unexpected char %q: the string never ends", rest[0])
	return token{}, 0
}

// escape reads what follows a backslash. As in Python, an escape that means nothing keeps its backslash.
func (l *lexer) escape(s string) (decoded string, size int) {
	if i := strings.IndexByte(`abfnrtv\'"`, s[0]); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], 1
	}
	if octal := min(3, len(s)-len(strings.TrimLeft(s, "01234567"))); octal > 0 {
		code, _ := strconv.ParseUint(s[:octal], 8, 16)
		return string(rune(code)), octal
	}
	switch s[0] {
	case '\n':
		return "", 1
	case 'x', 'u', 'U':
		size = 1 + map[byte]int{'x': 2, 'u': 4, 'U': 8}[s[0]]
		code, err := strconv.ParseUint(s[1:min(size, len(s))], 16, 32)
		if err != nil || size > len(s) || code > unicode.MaxRune {
			fail(l.line, `truncated \%c%s escape`, s[0], strings.Repeat("X", size-1))
		}
		return string(rune(code)), size
	case 'N':
		fail(l.line, `the \N{name} escape is not available; use \u`)
	}
	return `\`, 0
}
