package syntax

import "slices"

// tuple reads one item, or several with commas and no parentheses. It stops before any of the given words.
func (p *parser) tuple(item func() Expr, stops ...string) Expr {
	tuple := &Tuple{Line: p.line()}
	for k := p.peek().kind; k != printEnd && k != blockEnd && !p.peek().is(")") && !p.peek().is(stops...); k = p.peek().kind {
		tuple.Items = append(tuple.Items, item())
		if !p.accept(",") {
			if len(tuple.Items) == 1 {
				return tuple.Items[0]
			}
			break
		}
	}
	if len(tuple.Items) == 0 {
		fail(p.line(), "Expected an expression, got '%s'", p.peek())
	}
	return tuple
}

func (p *parser) expression() Expr {
	defer p.ascendTo(p.depth)
	p.descend()
	filters, tests := len(p.tree.Filters), len(p.tree.Tests)
	expr := p.or()
	for line := p.line(); p.accept("if"); line = p.line() {
		p.descend()
		choice := &Choice{Line: line, Then: expr, Test: p.or()}
		if p.accept("else") {
			choice.Else = p.expression()
		}
		expr = choice
		p.tree.Filters, p.tree.Tests = p.tree.Filters[:filters], p.tree.Tests[:tests]
	}
	return expr
}

// chain reads operands joined by operators of one precedence. All of Jinja's group from the left, ** too.
func (p *parser) chain(operand func() Expr, ops ...string) Expr {
	defer p.ascendTo(p.depth)
	left := operand()
	for p.peek().is(ops...) {
		p.descend()
		op := p.next()
		left = &Binary{op.line, op.text, left, operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.chain(p.and, "or") }
func (p *parser) and() Expr     { return p.chain(p.not, "and") }
func (p *parser) sum() Expr     { return p.chain(p.concat, "+", "-") }
func (p *parser) concat() Expr  { return p.chain(p.product, "~") }
func (p *parser) product() Expr { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.chain(p.filtered, "**") }

func (p *parser) not() Expr {
	line := p.line()
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.ascendTo(p.depth)
	p.descend()
	return &Unary{line, "not", p.not()}
}

func (p *parser) comparison() Expr {
	line, first := p.line(), p.sum()
	var ops []string
	var rest []Expr
	for {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			ops = append(ops, p.next().text)
		case p.acceptPair("not", "in"):
			ops = append(ops, "not in")
		case ops == nil:
			return first
		default:
			return &Compare{line, ops, slices.Insert(rest, 0, first)}
		}
		rest = append(rest, p.sum())
	}
}

// filtered reads an operand with its filters and tests, which bind more tightly than any binary operator.
func (p *parser) filtered() Expr {
	defer p.ascendTo(p.depth)
	expr := p.unary()
	for ; ; p.descend() {
		switch line := p.line(); {
		case p.accept("|"):
			expr = p.filter(expr)
		case p.accept("is"):
			expr = p.test(expr)
		case p.accept("("):
			expr = &Call{line, expr, p.arguments()}
		default:
			return expr
		}
	}
}

func (p *parser) unary() Expr {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.ascendTo(p.depth)
	p.descend()
	op := p.next()
	return &Unary{op.line, op.text, p.unary()}
}

func constant(name string) (any, bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, name == "none" || name == "None"
}

func (p *parser) primary() Expr {
	defer p.ascendTo(p.depth)
	p.descend()
	t := p.next()
	switch {
	case t.kind == nameToken:
		if v, ok := constant(t.text); ok {
			return &Const{t.line, v}
		}
		for _, macro := range p.macros {
			macro.UsesVarargs = macro.UsesVarargs || t.text == "varargs"
			macro.UsesKwargs = macro.UsesKwargs || t.text == "kwargs"
			macro.UsesCaller = macro.UsesCaller || t.text == "caller"
		}
		return &Name{t.line, t.text}
	case t.kind == stringToken:
		for p.peek().kind == stringToken {
			t.text += p.next().text
		}
		return &Const{t.line, t.text}
	case t.kind == numberToken:
		return &Const{t.line, t.number}
	case t.is("("):
		if p.accept(")") {
			return &Tuple{Line: t.line}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{Line: t.line}
		p.commaList("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		dict := &Dict{Line: t.line}
		p.commaList("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	}
	fail(t.line, "unexpected '%s'", t)
	return nil
}

// commaList reads items up to and including the closing bracket. A last comma is allowed.
func (p *parser) commaList(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.peek().is(closer) {
			p.expect(",")
		}
	}
}

func (p *parser) postfix(expr Expr) Expr {
	defer p.ascendTo(p.depth)
	for ; ; p.descend() {
		switch line := p.line(); {
		case p.accept("."):
			t := p.next()
			if _, isIndex := t.number.(int64); isIndex {
				expr = &Item{line, expr, &Const{line, t.number}}
			} else if t.kind == nameToken {
				expr = &Attr{line, expr, t.text}
			} else {
				fail(t.line, "expected name or number")
			}
		case p.accept("["):
			expr = p.subscript(line, expr)
		case p.accept("("):
			expr = &Call{line, expr, p.arguments()}
		default:
			return expr
		}
	}
}

func (p *parser) subscript(line Line, object Expr) Expr {
	bound := func() Expr {
		if p.peek().is(":", "]") {
			return nil
		}
		return p.expression()
	}
	key := bound()
	if p.accept(":") {
		slice := &Slice{Line: line, Object: object, Start: key, Stop: bound()}
		if p.accept(":") {
			slice.Step = bound()
		}
		p.expect("]")
		return slice
	}
	if key == nil {
		key = &Tuple{Line: line}
	} else if p.peek().is(",") {
		tuple := &Tuple{line, []Expr{key}}
		for p.accept(",") {
			tuple.Items = append(tuple.Items, p.expression())
		}
		key = tuple
	}
	p.expect("]")
	return &Item{line, object, key}
}

// arguments reads what follows an opening parenthesis.
func (p *parser) arguments() Arguments {
	var args Arguments
	p.commaList(")", func() {
		valid := args.DoubleStar == nil
		switch {
		case p.accept("*"):
			valid = valid && args.Star == nil
			args.Star = p.expression()
		case p.accept("**"):
			args.DoubleStar = p.expression()
		case p.peek().kind == nameToken && p.second().is("="):
			name := p.next().text
			p.next()
			valid = valid && !slices.Contains(args.Names, name)
			args.Names, args.Keywords = append(args.Names, name), append(args.Keywords, p.expression())
		default:
			valid = valid && args.Star == nil && args.Names == nil
			args.Positional = append(args.Positional, p.expression())
		}
		if !valid {
			fail(p.line(), "invalid syntax for function call expression")
		}
	})
	return args
}

func (p *parser) dottedName() string {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	return name
}

func (p *parser) filters(subject Expr) Expr {
	defer p.ascendTo(p.depth)
	for ; p.accept("|"); p.descend() {
		subject = p.filter(subject)
	}
	return subject
}

func (p *parser) filter(subject Expr) Expr {
	filter := &Apply{Line: p.line(), Subject: subject, Name: p.dottedName()}
	if p.accept("(") {
		filter.Arguments = p.arguments()
	}
	if !p.conditional {
		p.tree.Filters = append(p.tree.Filters, filter)
	}
	return filter
}

func (p *parser) test(subject Expr) Expr {
	negated := p.accept("not")
	test := &Apply{Line: p.line(), Subject: subject, Name: p.dottedName(), IsTest: true}
	switch t := p.peek(); {
	case p.accept("("):
		test.Arguments = p.arguments()
	case t.is("is"):
		fail(t.line, "You cannot chain multiple tests with is")
	case t.is("else", "or", "and"):
	case t.kind == nameToken || t.kind == stringToken || t.kind == numberToken || t.is("[", "{"):
		test.Positional = []Expr{p.postfix(p.primary())}
	}
	if !p.conditional {
		p.tree.Tests = append(p.tree.Tests, test)
	}
	if negated {
		return &Unary{test.Line, "not", test}
	}
	return test
}
