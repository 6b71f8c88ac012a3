package syntax

import (
	"slices"
	"strings"
)

// MaxNesting is how deeply statements and expressions may nest. Each operator of a chain counts as a level.
const MaxNesting = 1000

// Parse reads a template. Its error is an *Error.
func Parse(source string, opts Options) (tree *Tree, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			tree, err = nil, cause
		default:
			panic(cause)
		}
	}()
	p := &parser{tokens: lex(source, opts), tree: &Tree{}}
	p.tree.Body = p.statements()
	return p.tree, nil
}

type parser struct {
	tokens      []token
	tree        *Tree
	depth       int
	open        []string // the tags being parsed, outermost first
	macros      []*Macro
	inLoop      bool
	conditional bool
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) second() token { return p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) line() Line { return p.peek().line }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (t token) is(words ...string) bool {
	return (t.kind == nameToken || t.kind == operatorToken) && slices.Contains(words, t.text)
}

// accept consumes a keyword or operator if it comes next.
func (p *parser) accept(word string) bool {
	if !p.peek().is(word) {
		return false
	}
	p.next()
	return true
}

// acceptPair consumes two words if both come next.
func (p *parser) acceptPair(first, second string) bool {
	return p.second().is(second) && p.accept(first) && p.accept(second)
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(word)
	}
}

func (p *parser) expectEnd(k kind) {
	if p.peek().kind != k {
		p.unexpected(token{kind: k}.String())
	}
	p.next()
}

func (p *parser) name() string {
	if p.peek().kind != nameToken {
		p.unexpected("name")
	}
	return p.next().text
}

func (p *parser) unexpected(wanted string) {
	if p.peek().kind == endOfTemplate {
		fail(p.line(), "unexpected end of template, expected '%s'.", wanted)
	}
	fail(p.line(), "expected token '%s', got '%s'", wanted, p.peek())
}

func (p *parser) descend() {
	p.depth++
	if p.depth > MaxNesting {
		fail(p.line(), "the template nests more deeply than the limit of %d levels", MaxNesting)
	}
}

func (p *parser) ascendTo(depth int) { p.depth = depth }

// body ends the current tag and reads statements up to one of the closing tags, whose name it consumes and returns.
func (p *parser) body(closers ...string) ([]Stmt, string) {
	p.accept(":")
	p.expectEnd(blockEnd)
	body := p.statements(closers...)
	if p.peek().kind == endOfTemplate {
		fail(p.line(), "Unexpected end of template.%s", p.lookingFor(closers))
	}
	return body, p.next().text
}

func (p *parser) lookingFor(closers []string) string {
	if len(closers) == 0 {
		return ""
	}
	return " Jinja was looking for the following tags: '" + strings.Join(closers, "' or '") +
		"'. The innermost block that needs to be closed is '" + p.open[len(p.open)-1] + "'."
}

func (p *parser) statements(closers ...string) []Stmt {
	var body []Stmt
	for p.peek().kind != endOfTemplate {
		switch t := p.next(); t.kind {
		case textToken:
			body = append(body, &Text{t.line, t.text})
		case printStart:
			body = append(body, &Print{t.line, p.tuple(p.expression)})
			p.expectEnd(printEnd)
		default:
			if p.peek().is(closers...) {
				return body
			}
			body = append(body, p.statement(closers)...)
			p.expectEnd(blockEnd)
		}
	}
	return body
}
