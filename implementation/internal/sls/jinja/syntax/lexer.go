package syntax

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// Options are the settings of a Jinja environment that change how text is read. The zero value is Jinja's default.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string
	TrimBlocks, LstripBlocks   bool
	KeepTrailingNewline        bool
}

// Error is a mistake in a template's text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// fail unwinds to Parse, which returns the error.
func fail(line Line, format string, args ...any) {
	panic(&Error{Line: int(line), Message: fmt.Sprintf(format, args...)})
}

type kind int

const (
	endOfTemplate kind = iota
	textToken
	printStart
	printEnd
	blockStart
	blockEnd
	nameToken
	stringToken
	numberToken
	operatorToken
)

type token struct {
	kind   kind
	text   string
	number any
	line   Line
}

func (t token) String() string {
	switch t.kind {
	case nameToken, operatorToken:
		return t.text
	case numberToken:
		return "number"
	}
	return [...]string{
		endOfTemplate: "end of template", textToken: "template data / text", stringToken: "string",
		printStart: "begin of print statement", printEnd: "end of print statement",
		blockStart: "begin of statement block", blockEnd: "end of statement block",
	}[t.kind]
}

type lexer struct {
	Options
	source string
	pos    int
	line   Line
	tokens []token
}

func lex(source string, opts Options) []token {
	opts.BlockStart, opts.BlockEnd = cmp.Or(opts.BlockStart, "{%"), cmp.Or(opts.BlockEnd, "%}")
	opts.VariableStart, opts.VariableEnd = cmp.Or(opts.VariableStart, "{{"), cmp.Or(opts.VariableEnd, "}}")
	opts.CommentStart, opts.CommentEnd = cmp.Or(opts.CommentStart, "{#"), cmp.Or(opts.CommentEnd, "#}")
	opts.Newline = cmp.Or(opts.Newline, "\n")
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	if !opts.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := &lexer{Options: opts, source: source, line: 1}
	for l.pos < len(source) {
		l.textAndTag()
	}
	l.emit(endOfTemplate, "")
	return l.tokens
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) advance(n int) {
	l.line += Line(strings.Count(l.rest()[:n], "\n"))
	l.pos += n
}

func (l *lexer) emit(k kind, text string) {
	l.tokens = append(l.tokens, token{kind: k, text: text, line: l.line})
}

func trimSpace(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

// opener finds the next delimiter that opens a tag. The longest one wins where two start alike.
func (l *lexer) opener() (offset int, delimiter string) {
	rest := l.rest()
	candidates := [...]string{l.BlockStart, l.VariableStart, l.CommentStart, l.LineStatement, l.LineComment}
	for i := range len(rest) {
		for n, candidate := range candidates {
			if len(candidate) > len(delimiter) && rest[i] == candidate[0] && strings.HasPrefix(rest[i:], candidate) &&
				(n != 3 || l.startsLine(l.pos+i)) {
				delimiter = candidate
			}
		}
		if delimiter != "" {
			return i, delimiter
		}
	}
	return len(rest), ""
}

func (l *lexer) startsLine(pos int) bool {
	before := strings.TrimRight(l.source[:pos], " \t\v")
	return before == "" || before[len(before)-1] == '\n'
}

func (l *lexer) textAndTag() {
	offset, delimiter := l.opener()
	switch delimiter {
	case "":
		l.text(offset, l.rest())
	case l.VariableStart:
		l.openTag(offset, delimiter, false)
		l.tag(printStart, printEnd, func() bool { return l.closeTag(l.VariableEnd, false) })
	case l.BlockStart:
		l.openTag(offset, delimiter, true)
		if !l.raw() {
			l.tag(blockStart, blockEnd, func() bool { return l.closeTag(l.BlockEnd, true) })
		}
	case l.CommentStart:
		l.openTag(offset, delimiter, true)
		l.comment()
	default:
		l.text(offset+len(delimiter), strings.TrimRight(l.rest()[:offset], " \t\v"))
		if delimiter == l.LineStatement {
			l.tag(blockStart, blockEnd, l.closeLine)
		} else {
			comment, _, _ := strings.Cut(l.rest(), "\n")
			l.advance(len(comment))
		}
	}
}

// text emits what is kept of the next size bytes.
func (l *lexer) text(size int, kept string) {
	if kept != "" {
		l.emit(textToken, strings.ReplaceAll(kept, "\n", l.Newline))
	}
	l.advance(size)
}

// openTag emits the text before a tag, less the white space that the tag strips, and moves into the tag.
func (l *lexer) openTag(offset int, delimiter string, isBlock bool) {
	kept, size := l.rest()[:offset], offset+len(delimiter)
	switch after := l.rest()[size:]; {
	case strings.HasPrefix(after, "-"):
		kept, size = strings.TrimRightFunc(kept, unicode.IsSpace), size+1
	case strings.HasPrefix(after, "+"):
		size++
	case isBlock && l.LstripBlocks:
		start := strings.LastIndexByte(kept, '\n') + 1
		if (start > 0 || l.pos == 0 || l.source[l.pos-1] == '\n') && trimSpace(kept[start:]) == "" {
			kept = kept[:start]
		}
	}
	l.text(size, kept)
}

// closeTag moves past a tag's end and the white space that it strips, if that is what comes next.
func (l *lexer) closeTag(delimiter string, isBlock bool) bool {
	rest, ok := l.afterEnd(l.rest(), delimiter, isBlock)
	if ok {
		l.advance(len(l.rest()) - len(rest))
	}
	return ok
}

func (l *lexer) afterEnd(s, delimiter string, isBlock bool) (string, bool) {
	if s != "" && strings.HasPrefix(s[1:], delimiter) {
		if rest := s[1+len(delimiter):]; s[0] == '-' {
			return trimSpace(rest), true
		} else if s[0] == '+' && isBlock {
			return rest, true
		}
	}
	rest, ok := strings.CutPrefix(s, delimiter)
	if isBlock && l.TrimBlocks {
		rest = strings.TrimPrefix(rest, "\n")
	}
	return rest, ok
}

// closeLine ends a line statement, which takes the blank lines after it along.
func (l *lexer) closeLine() bool {
	space := l.rest()[:len(l.rest())-len(trimSpace(l.rest()))]
	size := strings.LastIndexByte(space, '\n') + 1
	if space == l.rest() {
		size = len(space)
	}
	l.advance(size)
	return size > 0 || l.rest() == ""
}

func (l *lexer) comment() {
	end := strings.Index(l.rest(), l.CommentEnd)
	if end < 0 {
		fail(l.line, "Missing end of comment tag")
	}
	if end > 0 && (l.rest()[end-1] == '-' || l.rest()[end-1] == '+') {
		end--
	}
	l.advance(end)
	l.closeTag(l.CommentEnd, true)
}

// raw reads a raw block, if the tag just opened is one.
func (l *lexer) raw() bool {
	rest, ok := strings.CutPrefix(trimSpace(l.rest()), "raw")
	if !ok {
		return false
	}
	if rest, ok = l.afterEnd(trimSpace(rest), l.BlockEnd, false); !ok {
		return false
	}
	l.advance(len(l.rest()) - len(rest))
	for offset := 0; ; offset += len(l.BlockStart) {
		next := strings.Index(rest[offset:], l.BlockStart)
		if next < 0 {
			fail(l.line, "Missing end of raw directive")
		}
		offset += next
		inside := rest[offset+len(l.BlockStart):]
		if inside != "" && (inside[0] == '-' || inside[0] == '+') {
			inside = inside[1:]
		}
		if inside, ok = strings.CutPrefix(trimSpace(inside), "endraw"); !ok {
			continue
		}
		if after, ok := l.afterEnd(trimSpace(inside), l.BlockEnd, true); ok {
			l.openTag(offset, l.BlockStart, true)
			l.advance(len(l.rest()) - len(after))
			return true
		}
	}
}

// tag reads tokens up to the tag's end, which does not count inside brackets.
func (l *lexer) tag(start, end kind, closes func() bool) {
	l.emit(start, "")
	var open []byte
	for {
		if line := l.line; len(open) == 0 && closes() {
			l.tokens = append(l.tokens, token{kind: end, line: line})
			return
		}
		if l.rest() == "" {
			return
		}
		if space := len(l.rest()) - len(trimSpace(l.rest())); space > 0 {
			l.advance(space)
			continue
		}
		next, size := l.token()
		if next.kind == operatorToken {
			open = l.balance(open, next.text[0])
		}
		next.line = l.line
		l.tokens = append(l.tokens, next)
		l.advance(size)
	}
}

func (l *lexer) balance(open []byte, c byte) []byte {
	if i := strings.IndexByte("([{", c); i >= 0 {
		return append(open, ")]}"[i])
	}
	switch {
	case strings.IndexByte(")]}", c) < 0:
		return open
	case len(open) == 0:
		fail(l.line, "unexpected '%c'", c)
	case open[len(open)-1] != c:
		fail(l.line, "unexpected '%c', expected '%c'", c, open[len(open)-1])
	}
	return open[:len(open)-1]
}
