package syntax

import (
	"slices"
	"strings"
)

func (p *parser) statement(closers []string) []Stmt {
	t := p.next()
	if t.kind != nameToken {
		fail(t.line, "tag name expected")
	}
	defer p.ascendTo(p.depth)
	p.descend()
	p.open = append(p.open, t.text)
	stmts, known := p.tag(t)
	p.open = p.open[:len(p.open)-1]
	if !known {
		fail(t.line, "Encountered unknown tag '%s'.%s", t.text, p.lookingFor(closers))
	}
	return stmts
}

func (p *parser) tag(t token) (stmts []Stmt, known bool) {
	var stmt Stmt
	switch line := t.line; t.text {
	case "if":
		stmt = p.ifTag(line)
	case "for":
		stmt = p.forTag(line)
	case "break", "continue":
		if !p.inLoop {
			fail(line, "'%s' outside loop", t.text)
		}
		stmt = &Jump{line, t.text == "break"}
	case "set":
		stmt = p.setTag(line)
	case "do":
		stmt = &Do{line, p.tuple(p.expression)}
	case "print":
		for p.peek().kind != blockEnd {
			if len(stmts) > 0 {
				p.expect(",")
			}
			stmts = append(stmts, &Print{line, p.expression()})
		}
		return stmts, true
	case "filter":
		filter := p.filters(p.filter(nil))
		body, _ := p.body("endfilter")
		stmt = &Capture{Line: line, Filter: filter, Body: body}
	case "with":
		stmt = p.withTag(line)
	case "autoescape":
		enabled := p.expression()
		body, _ := p.body("endautoescape")
		stmt = &Autoescape{line, enabled, body}
	case "macro":
		macro := &Macro{Line: line, Name: p.variable().Name}
		p.signature(macro)
		stmt = p.macroBody(macro, "endmacro")
	case "call":
		stmt = p.callTag(line)
	case "block":
		stmt = p.blockTag(line)
	case "extends":
		if slices.ContainsFunc(p.open[:len(p.open)-1], func(tag string) bool { return tag != "if" }) {
			fail(line, "cannot use extend from a non top-level scope")
		}
		stmt = &Extends{line, p.expression()}
	case "include":
		include := &Include{Line: line, Template: p.expression(), IgnoreMissing: p.acceptPair("ignore", "missing")}
		include.WithContext, _ = p.context(true)
		stmt = include
	case "import", "import_yaml", "import_json", "import_text":
		stmt = p.importTag(line, t.text)
	case "from":
		stmt = p.fromTag(line)
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		target := p.target()
		body, _ := p.body("endload")
		stmt = &Capture{line, target, &Apply{Line: line, Name: t.text}, body}
	case "profile":
		p.expect("as")
		p.expression()
		stmts, _ = p.body("endprofile")
		return stmts, true
	default:
		return nil, false
	}
	return []Stmt{stmt}, true
}

func (p *parser) ifTag(line Line) Stmt {
	defer func(outer bool) { p.conditional = outer }(p.conditional)
	p.conditional = true
	first := &If{Line: line}
	for branch := first; ; {
		branch.Test = p.tuple(p.or)
		var closer string
		branch.Then, closer = p.body("elif", "else", "endif")
		if closer == "else" {
			branch.Else, _ = p.body("endif")
		}
		if closer != "elif" {
			return first
		}
		p.descend()
		next := &If{Line: p.line()}
		branch.Else, branch = []Stmt{next}, next
	}
}

func (p *parser) forTag(line Line) Stmt {
	loop := &For{Line: line, Target: p.target()}
	if name, ok := loop.Target.(*Name); ok && name.Name == "loop" {
		fail(line, "Can't assign to special loop variable in for-loop target")
	}
	p.expect("in")
	loop.Items = p.tuple(p.or, "recursive")
	if p.accept("if") {
		loop.Filter = p.expression()
	}
	loop.Recursive = p.accept("recursive")
	outer := p.inLoop
	p.inLoop = true
	var closer string
	loop.Body, closer = p.body("endfor", "else")
	p.inLoop = outer
	if closer == "else" {
		loop.Else, _ = p.body("endfor")
	}
	return loop
}

func (p *parser) setTag(line Line) Stmt {
	var target Expr
	if p.second().is(".") {
		namespace := p.variable()
		p.next()
		target = &Attr{line, namespace, p.name()}
	} else {
		target = p.target()
	}
	if p.accept("=") {
		return &Set{line, target, p.tuple(p.expression)}
	}
	filter := p.filters(nil)
	body, _ := p.body("endset")
	return &Capture{line, target, filter, body}
}

func (p *parser) withTag(line Line) Stmt {
	with := &With{Line: line}
	for p.peek().kind != blockEnd {
		if len(with.Targets) > 0 {
			p.expect(",")
		}
		with.Targets = append(with.Targets, p.target())
		p.expect("=")
		with.Values = append(with.Values, p.expression())
	}
	with.Body, _ = p.body("endwith")
	return with
}

// target reads a name or a tuple of targets.
func (p *parser) target() Expr {
	target := p.tuple(p.primary, "in")
	checkTarget(target)
	return target
}

func checkTarget(target Expr) {
	switch target := target.(type) {
	case *Name:
	case *Tuple:
		for _, item := range target.Items {
			checkTarget(item)
		}
	default:
		fail(Line(target.Position()), "can't assign to this expression")
	}
}

func (p *parser) variable() *Name {
	name := &Name{p.line(), p.name()}
	if _, isConstant := constant(name.Name); isConstant {
		fail(name.Line, "can't assign to '%s'", name.Name)
	}
	return name
}

func (p *parser) signature(macro *Macro) {
	p.expect("(")
	for !p.accept(")") {
		if len(macro.Params) > 0 {
			p.expect(",")
		}
		param := p.variable()
		if slices.Contains(macro.Params, param.Name) {
			fail(param.Line, "duplicate argument '%s' in macro definition", param.Name)
		}
		macro.Params = append(macro.Params, param.Name)
		if p.accept("=") {
			macro.Defaults = append(macro.Defaults, p.expression())
		} else if len(macro.Defaults) > 0 {
			fail(param.Line, "non-default argument follows default argument")
		}
	}
}

func (p *parser) macroBody(macro *Macro, closer string) *Macro {
	inLoop := p.inLoop
	p.inLoop, p.macros = false, append(p.macros, macro)
	macro.Body, _ = p.body(closer)
	p.inLoop, p.macros = inLoop, p.macros[:len(p.macros)-1]
	macro.UsesVarargs = macro.UsesVarargs && !slices.Contains(macro.Params, "varargs")
	macro.UsesKwargs = macro.UsesKwargs && !slices.Contains(macro.Params, "kwargs")
	macro.UsesCaller = macro.UsesCaller && !slices.Contains(macro.Params, "caller")
	return macro
}

func (p *parser) callTag(line Line) Stmt {
	caller := &Macro{Line: line, Name: "caller"}
	if p.peek().is("(") {
		p.signature(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(line, "expected call")
	}
	return &CallBlock{line, call, p.macroBody(caller, "endcall")}
}

func (p *parser) blockTag(line Line) Stmt {
	block := &Block{Line: line, Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.peek().is("-") {
		fail(line, "block names may not contain hyphens, use an underscore instead")
	}
	if p.tree.Blocks[block.Name] != nil {
		fail(line, "block '%s' defined twice", block.Name)
	}
	if p.tree.Blocks == nil {
		p.tree.Blocks = map[string]*Block{}
	}
	p.tree.Blocks[block.Name] = block
	inLoop := p.inLoop
	p.inLoop = false
	block.Body, _ = p.body("endblock")
	p.inLoop = inLoop
	p.accept(block.Name)
	for _, stmt := range block.Body {
		if text, ok := stmt.(*Text); block.Required && (!ok || strings.TrimSpace(text.Text) != "") {
			fail(line, "Required blocks can only contain comments or whitespace")
		}
	}
	return block
}

// context reads "with context" or "without context", if there.
func (p *parser) context(fallback bool) (with, found bool) {
	switch {
	case p.acceptPair("with", "context"):
		return true, true
	case p.acceptPair("without", "context"):
		return false, true
	}
	return fallback, false
}

func (p *parser) importTag(line Line, tag string) Stmt {
	stmt := &Import{Line: line, Template: p.expression()}
	if format, ok := strings.CutPrefix(tag, "import_"); ok {
		stmt.Filter = "load_" + format
	}
	p.expect("as")
	stmt.Target = p.variable().Name
	stmt.WithContext, _ = p.context(false)
	return stmt
}

func (p *parser) fromTag(line Line) Stmt {
	stmt := &Import{Line: line, Template: p.expression()}
	p.expect("import")
	for more := true; ; more = p.accept(",") {
		var found bool
		if stmt.WithContext, found = p.context(false); found || !more {
			return stmt
		}
		name := p.variable().Name
		if strings.HasPrefix(name, "_") {
			fail(line, "names starting with an underline can not be imported")
		}
		alias := name
		if p.accept("as") {
			alias = p.variable().Name
		}
		stmt.Names, stmt.Aliases = append(stmt.Names, name), append(stmt.Aliases, alias)
	}
}
