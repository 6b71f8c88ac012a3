package jinja

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// page is one template together with those that it extends. They share their top-level variables.
type page struct {
	top     *scope
	lineage []*Template // the child first
	// ownOutput is how much had been printed at an extends tag, after which the child's own text is dropped;
	// negative before such a tag.
	ownOutput int
}

// execute runs a template with the variables in base, and returns those that it assigns.
func (r *run) execute(t *Template, base *scope, out *strings.Builder) *scope {
	defer func(open []string, autoescape bool) { r.open, r.autoescape = open, autoescape }(r.open, r.autoescape)
	r.autoescape = false
	p := &page{top: &scope{parent: base}, lineage: []*Template{t}}
	for i := 0; i < len(p.lineage); i++ {
		f := frame{run: r, source: p.lineage[i], page: p, scope: p.top, out: out}
		f.begin()
		p.ownOutput = -1
		f.execAll(f.source.tree.Body)
		if p.ownOutput >= 0 {
			kept := out.String()[:p.ownOutput]
			out.Reset()
			out.WriteString(kept)
		}
	}
	return p.top
}

func (f frame) begin() {
	if len(f.open) >= MaxTemplateDepth {
		chain := f.open[len(f.open)-1:]
		for i, name := range slices.Backward(f.open) {
			if name == f.source.Name {
				chain = f.open[i:]
				break
			}
		}
		panic(badTemplate("templates load one another past the limit of %d levels: %s -> %s",
			MaxTemplateDepth, strings.Join(chain, " -> "), f.source.Name))
	}
	f.open = append(f.open, f.source.Name)
	for _, filter := range f.source.tree.Filters {
		f.at(filter)
		f.Filter(filter.Name)
	}
	for _, test := range f.source.tree.Tests {
		f.at(test)
		f.Test(test.Name)
	}
}

// load finds the template that an expression names, or the first that exists of a list.
// It also returns the scope of that template's own variables.
func (f frame) load(expr syntax.Expr, optional bool) (*Template, *scope) {
	named := f.evalFor(expr, expr)
	if _, isName := object.AsText(named); isName {
		named = object.Tuple{named}
	}
	names := object.Texts(named)
	for _, name := range names {
		var t *Template
		var variables *object.Dict
		err := fs.ErrNotExist
		if f.env.Load != nil {
			f.Outside(func() { t, variables, err = f.env.Load(name, f.source) })
		}
		if broken, ok := errors.AsType[*Error](err); ok {
			panic(broken)
		} else if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			object.Raise("loading the template %s: %w", name, err)
		}
		return t, scopeOf(variables)
	}
	if !optional {
		object.Raise("%s: the template was not found", strings.Join(names, ", "))
	}
	return nil, nil
}

func (f frame) include(s *syntax.Include) {
	if t, own := f.load(s.Template, s.IgnoreMissing); t != nil {
		f.write(f.module(t, own, s.WithContext).text)
	}
}

func (f frame) importFrom(s *syntax.Import) {
	t, own := f.load(s.Template, false)
	m := f.module(t, own, s.WithContext)
	f.at(s)
	switch {
	case s.Filter != "":
		// The template's name lets the filter say which file is malformed.
		c := &object.Call{Engine: f.run, Name: s.Filter, Positional: []any{t.Name}}
		f.scope.set(s.Target, c.Apply(f.Filter(s.Filter), m.text))
	case s.Target != "":
		f.scope.put(variable{name: s.Target, value: m, imported: true})
	}
	for i, name := range s.Names {
		v, ok := m.Attr(name)
		if !ok {
			v = f.undefined("the template '%s' (imported on line %d) does not export the requested name '%s'", t.Name, s.Line, name)
		}
		f.scope.put(variable{name: s.Aliases[i], value: v, imported: true})
	}
}

func (f frame) module(t *Template, base *scope, withContext bool) *module {
	if withContext {
		base = f.scope.snapshot(base)
	} else if m := f.modules[t.Name]; m != nil {
		return m
	}
	var out strings.Builder
	m := &module{top: f.execute(t, base, &out), text: out.String()}
	if !withContext {
		if f.modules == nil {
			f.modules = map[string]*module{}
		}
		f.modules[t.Name] = m
	}
	return m
}

// module is a template that has run: its variables and macros, and what it printed.
type module struct {
	top  *scope
	text string
}

func (m *module) TypeName() string { return "TemplateModule" }

func (m *module) String() string { return m.text }

func (m *module) Attr(name string) (any, bool) {
	v := m.top.find(name)
	if v == nil || v.imported || strings.HasPrefix(name, "_") {
		return nil, false
	}
	return v.value, true
}

func (f frame) extend(s *syntax.Extends) {
	if f.page.ownOutput >= 0 {
		panic(badTemplate("extended multiple times"))
	}
	parent, _ := f.load(s.Template, false)
	f.page.lineage, f.page.ownOutput = append(f.page.lineage, parent), f.out.Len()
}

func (f frame) block(s *syntax.Block) {
	if f.page.ownOutput >= 0 {
		return
	}
	if !s.Scoped {
		f.scope = f.page.top
	}
	b := f.findBlock(s.Name, 0)
	if b.node.Required {
		panic(badTemplate("Required block '%s' not found", s.Name))
	}
	f.print(b.Call(nil))
}

// findBlock returns the first version of a block from the given generation of the page on, or nil.
func (f frame) findBlock(name string, generation int) *block {
	for ; generation < len(f.page.lineage); generation++ {
		f.source = f.page.lineage[generation]
		if node := f.source.tree.Blocks[name]; node != nil {
			return &block{node, f, generation}
		}
	}
	return nil
}

// block is one version of a block, as super and self.name give it.
type block struct {
	node       *syntax.Block
	home       frame
	generation int
}

func (b *block) TypeName() string { return "BlockReference" }

func (b *block) Attr(name string) (any, bool) {
	if name != "super" {
		return nil, false
	}
	if parent := b.home.findBlock(b.node.Name, b.generation+1); parent != nil {
		return parent, true
	}
	return b.home.undefined("there is no parent block called '%s'.", b.node.Name), true
}

func (b *block) Call(*object.Call) any {
	f := b.home.inner()
	f.enter(b.node.Name)
	defer f.leave()
	parent, _ := b.Attr("super")
	f.scope.set("super", parent)
	result, _ := f.captured(b.node.Body)
	return result
}

// blockIndex is the variable self.
type blockIndex struct{ home frame }

func (i *blockIndex) TypeName() string { return "TemplateReference" }

func (i *blockIndex) Attr(name string) (any, bool) {
	f := i.home
	f.scope = f.page.top
	b := f.findBlock(name, 0)
	return b, b != nil
}
