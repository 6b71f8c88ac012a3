package jinja

import (
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// flow is how a statement ended.
type flow int

const (
	proceed flow = iota
	continueLoop
	breakLoop
)

func (f frame) execAll(body []syntax.Stmt) flow {
	for _, stmt := range body {
		if jump := f.exec(stmt); jump != proceed {
			return jump
		}
	}
	return proceed
}

func (f frame) exec(stmt syntax.Stmt) flow {
	f.at(stmt)
	f.Step()
	switch s := stmt.(type) {
	case *syntax.Text:
		f.write(s.Text)
	case *syntax.Print:
		f.print(f.evalFor(s, s.Value))
	case *syntax.Do:
		f.eval(s.Value)
	case *syntax.Set:
		f.assign(s.Target, f.eval(s.Value))
	case *syntax.If:
		if object.Truth(f.evalFor(s, s.Test)) {
			return f.execAll(s.Then)
		}
		return f.execAll(s.Else)
	case *syntax.For:
		return f.loop(s, f.evalFor(s, s.Items), 0)
	case *syntax.Jump:
		if s.Break {
			return breakLoop
		}
		return continueLoop
	case *syntax.Capture:
		return f.capture(s)
	case *syntax.With:
		inner := f.inner()
		for i, target := range s.Targets {
			inner.assign(target, f.eval(s.Values[i]))
		}
		return inner.execAll(s.Body)
	case *syntax.Autoescape:
		defer func(outer bool) { f.autoescape = outer }(f.autoescape)
		f.autoescape = object.Truth(f.evalFor(s, s.Enabled))
		return f.inner().execAll(s.Body)
	case *syntax.Macro:
		f.scope.set(s.Name, &macro{s, f})
	case *syntax.CallBlock:
		f.print(f.call(s.Call, &macro{s.Caller, f}))
	case *syntax.Block:
		f.block(s)
	case *syntax.Extends:
		f.extend(s)
	case *syntax.Include:
		f.include(s)
	case *syntax.Import:
		f.importFrom(s)
	}
	return proceed
}

// evalFor evaluates an expression that node is about to use, and may fail on.
func (f frame) evalFor(node, expr syntax.Expr) any {
	v := f.eval(expr)
	f.at(node)
	return v
}

func (f frame) capture(s *syntax.Capture) flow {
	inner := f.inner()
	result, jump := inner.captured(s.Body)
	if jump != proceed {
		return jump
	}
	result = inner.filterText(s.Filter, result)
	f.at(s)
	if s.Target == nil {
		f.write(object.Str(result))
	} else {
		f.assign(s.Target, result)
	}
	return proceed
}

// filterText applies the chain of filters of a block to its text.
func (f frame) filterText(chain syntax.Expr, text any) any {
	filter, ok := chain.(*syntax.Apply)
	if !ok {
		return text
	}
	return f.apply(filter, f.filterText(filter.Subject, text))
}
