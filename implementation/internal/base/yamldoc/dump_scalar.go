package yamldoc

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// DoubleQuoted writes text as one double-quoted YAML scalar in ASCII, on one line.
func DoubleQuoted(text string) string { return doubleQuoted(text, true) }

// DoubleQuotedUnicode is DoubleQuoted that leaves printable characters as they are.
func DoubleQuotedUnicode(text string) string { return doubleQuoted(text, false) }

func doubleQuoted(text string, ascii bool) string {
	e := emitter{DumpOptions: DumpOptions{Width: math.MaxInt, ASCII: ascii}, afterSpace: true}
	e.doubleQuoted([]rune(text), false)
	return e.out.String()
}

// SingleQuoted writes text as one single-quoted YAML scalar.
func SingleQuoted(text string) string {
	e := emitter{DumpOptions: DumpOptions{Width: math.MaxInt}, afterSpace: true}
	e.singleQuoted([]rune(text), false)
	return e.out.String()
}

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func (e *emitter) printable(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '\n' || r >= ' ' && r != 0x7f
	}
	return !e.ASCII && r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

// styles says in which ways a text can be written and still read back the same.
type styles struct{ plain, single, block, multiline bool }

func (e *emitter) possibleStyles(text []rune) styles {
	if len(text) == 0 {
		return styles{single: true}
	}
	s := styles{plain: true, single: true, block: true}
	if start := string(text[:min(3, len(text))]); start == "---" || start == "..." {
		s.plain = false
	}
	inFlow := e.flowDepth > 0
	for i, r := range text {
		first, last := i == 0, i == len(text)-1
		beforeSpace := last || text[i+1] == ' '
		switch {
		case !e.printable(r), !first && isBreak(r) && text[i-1] == ' ':
			s.plain, s.single, s.block = false, false, false
		case r == ' ':
			s.plain = s.plain && !first && !last
			s.block = s.block && !last
			s.single = s.single && (first || !isBreak(text[i-1]))
		case isBreak(r),
			first && strings.ContainsRune("#,[]{}&*!|>'\"%@`", r),
			first && (r == '-' || r == '?') && beforeSpace,
			r == ':' && beforeSpace,
			r == '#' && text[i-1] == ' ',
			inFlow && strings.ContainsRune(",?[]{}:", r):
			s.plain = false
		}
		s.multiline = s.multiline || isBreak(r)
	}
	return s
}

func (e *emitter) scalar(v any, at position) {
	text, tag := scalarText(v)
	runes := []rune(text)
	can := e.possibleStyles(runes)
	style := e.ScalarStyle
	if tag == "binary" {
		style = '|'
	}
	if style == 0 && (!can.plain || tag == "str" && !readsAsText(text)) {
		style = '\''
	}
	isBlock := style == '|' || style == '>'
	if style == '\'' && !can.single || isBlock && (!can.block || e.flowDepth > 0 || at == asKey) {
		style = '"'
	}
	if tag == "binary" {
		e.indicator("!!binary", true, false, false)
	} else if tag != "str" && style != 0 {
		e.indicator("!", true, false, false)
	}
	defer e.nest(true, false)()
	e.openEnded = false
	switch fold := at != asKey; style {
	case 0:
		e.indicator("", true, false, false)
		e.words(runes, fold, false)
	case '\'':
		e.singleQuoted(runes, fold)
	case '|', '>':
		e.block(runes, style)
	default:
		e.doubleQuoted(runes, fold)
	}
}

// foldsAt reports whether the lone space at text[i] should become a line break.
func (e *emitter) foldsAt(text []rune, i int) bool {
	return text[i] == ' ' && e.column > e.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

func (e *emitter) words(text []rune, fold, quoted bool) {
	for i, r := range text {
		afterBreak := i > 0 && isBreak(text[i-1])
		switch {
		case fold && e.foldsAt(text, i) && text[i+1] != ' ':
			e.newLine()
		case isBreak(r):
			if !afterBreak && r == '\n' {
				e.lineBreak('\n')
			}
			e.lineBreak(r)
			e.afterSpace = true
		default:
			if afterBreak && r != ' ' {
				e.newLine()
			}
			if quoted && r == '\'' {
				e.writeRune(r)
			}
			e.writeRune(r)
			e.inIndent, e.afterSpace = false, false
		}
	}
}

func (e *emitter) singleQuoted(text []rune, fold bool) {
	e.indicator("'", true, false, false)
	e.words(text, fold, true)
	if len(text) > 0 && isBreak(text[len(text)-1]) {
		e.newLine()
	}
	e.indicator("'", false, false, false)
}

func (e *emitter) doubleQuoted(text []rune, fold bool) {
	e.indicator(`"`, true, false, false)
	for i, r := range text {
		switch {
		case !e.printable(r) || isBreak(r) || r == '"' || r == '\\':
			e.write(escape(r))
		case fold && e.foldsAt(text, i):
			e.newLine()
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.writeRune(r)
		}
		e.inIndent = false
	}
	e.indicator(`"`, false, false, false)
}

func escape(r rune) string {
	letters := []rune(`0abtnvfre"\N_LP`)
	for i, special := range []rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029") {
		if r == special {
			return `\` + string(letters[i])
		}
	}
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// block writes a literal (|) or folded (>) scalar, which is never empty.
func (e *emitter) block(text []rune, style byte) {
	header := string(style)
	if text[0] == ' ' || isBreak(text[0]) {
		header += strconv.Itoa(e.Indent)
	}
	if last := len(text) - 1; !isBreak(text[last]) {
		header += "-"
	} else if last == 0 || isBreak(text[last-1]) {
		header += "+"
		e.openEnded = true
	}
	e.indicator(header, true, true, false)
	e.lineBreak('\n')
	lineStart, indented := true, true
	for i, r := range text {
		if isBreak(r) {
			if style == '>' && !lineStart && !indented && r == '\n' && continuesFlush(text[i:]) {
				e.lineBreak('\n')
			}
			e.lineBreak(r)
			e.afterSpace, lineStart = true, true
			continue
		}
		if lineStart {
			e.newLine()
			indented = r == ' '
		}
		if style == '>' && !indented && r == ' ' && e.column > e.Width && text[i+1] != ' ' {
			e.newLine()
		} else {
			e.writeRune(r)
		}
		e.inIndent, lineStart = false, false
	}
}

// continuesFlush reports whether the next line with text starts without a space, so that folding would join it on.
func continuesFlush(text []rune) bool {
	for _, r := range text {
		if !isBreak(r) {
			return r != ' '
		}
	}
	return false
}
