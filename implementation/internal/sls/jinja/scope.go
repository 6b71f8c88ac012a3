package jinja

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// scope holds the variables assigned in one template, loop turn, macro call or with block.
type scope struct {
	parent    *scope
	variables []variable
}

type variable struct {
	name     string
	value    any
	imported bool // and so not exported in turn
}

func scopeOf(variables *object.Dict) *scope {
	if variables == nil {
		return nil
	}
	s := &scope{}
	for name, v := range variables.All() {
		s.set(object.Text(name), v)
	}
	return s
}

func (s *scope) find(name string) *variable {
	for i := range s.variables {
		if s.variables[i].name == name {
			return &s.variables[i]
		}
	}
	return nil
}

func (s *scope) lookup(name string) (any, bool) {
	for ; s != nil; s = s.parent {
		if v := s.find(name); v != nil {
			return v.value, true
		}
	}
	return nil, false
}

func (s *scope) set(name string, v any) { s.put(variable{name: name, value: v}) }

func (s *scope) put(v variable) {
	if old := s.find(v.name); old != nil {
		*old = v
	} else {
		s.variables = append(s.variables, v)
	}
}

// snapshot copies the scopes as they are now, on top of base.
func (s *scope) snapshot(base *scope) *scope {
	if s == nil {
		return base
	}
	return &scope{parent: s.parent.snapshot(base), variables: slices.Clone(s.variables)}
}

// frame is where a statement executes.
type frame struct {
	*run
	source *Template
	page   *page
	scope  *scope
	out    *strings.Builder
}

// inner returns the frame with a scope of its own.
func (f frame) inner() frame {
	f.scope = &scope{parent: f.scope}
	return f
}

// at makes node the place of any error from here on.
func (f frame) at(node syntax.Expr) { f.template, f.line = f.source, node.Position() }

func (f frame) write(text string) {
	object.CheckText(f.out.Len() + len(text))
	f.out.WriteString(text)
}

func (f frame) print(v any) {
	if f.autoescape {
		v = object.Escape(v)
	}
	if f.env.Print != nil {
		v = f.env.Print(v)
	}
	f.write(object.Str(v))
}

// captured runs statements and returns what they print.
func (f frame) captured(body []syntax.Stmt) (any, flow) {
	f.out = &strings.Builder{}
	jump := f.execAll(body)
	return f.output(), jump
}

func (f frame) output() any {
	if f.autoescape {
		return f.Made(object.Markup(f.out.String()))
	}
	return f.Made(f.out.String())
}

func (f frame) assign(target syntax.Expr, v any) {
	switch target := target.(type) {
	case *syntax.Name:
		f.scope.set(target.Name, v)
	case *syntax.Attr:
		ns, ok := f.eval(target.Object).(*namespace)
		if !ok {
			panic(badTemplate("cannot assign attribute on non-namespace object"))
		}
		ns.fields.Set(target.Name, v)
	case *syntax.Tuple:
		f.at(target)
		items := object.Items(v)
		if want := len(target.Items); len(items) > want {
			object.Raise("too many values to unpack (expected %d)", want)
		} else if len(items) < want {
			object.Raise("not enough values to unpack (expected %d, got %d)", want, len(items))
		}
		for i, item := range items {
			f.assign(target.Items[i], item)
		}
	}
}
