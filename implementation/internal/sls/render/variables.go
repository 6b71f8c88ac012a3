package render

import (
	"cmp"
	"path"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// global supplies Salt's template variables, each only when a template first uses it.
func (s *session) global(name string) (any, bool) {
	if v, ok := s.src.Vars.Get(name); ok {
		return s.given.From(v, s.src.SLS == ""), true
	}
	if alias, ok := s.src.Aliases[name]; ok {
		if traverse, isMap := alias.(*value.Map); isMap {
			dict := object.FromSalt(traverse, false).(*object.Dict)
			dict.Set("traverse", &object.Func{Name: "traverse", Run: func(c *object.Call) any {
				return filters.Salt()["traverse"](c.Arg("data"), c)
			}})
			return dict, true
		}
		name = pyval.Str(alias)
	}
	switch name {
	case "salt":
		return &functionTable{session: s}, true
	case "grains", "pillar", "opts":
		return s.variables().variable(name), true
	case "proxy":
		return &object.Dict{}, true
	case "saltenv":
		return s.saltenv(), true
	case "raise":
		return &object.Func{Name: name, Run: func(c *object.Call) any { panic(object.Errorf("%s", object.Str(c.Arg("msg")))) }}, true
	case "odict":
		return &object.Func{Name: name, Run: orderedDict}, true
	case "ifelse":
		return &object.Func{Name: name, Run: s.ifElse}, true
	case "show_full_context":
		return &object.Func{Name: name, Run: s.fullContext}, true
	}
	if s.location == nil {
		return nil, false
	}
	return s.location.Get(name)
}

// ownFile holds the variables that describe the main template. A template that it loads without context gets its own.
func (s *session) ownFile() *object.Dict {
	variables := &object.Dict{}
	for _, name := range []string{"tplfile", "tpldir", "tpldot"} {
		if v, ok := s.global(name); ok {
			variables.Set(name, v)
		}
	}
	return variables
}

func (s *session) saltenv() string { return cmp.Or(s.src.Saltenv, "base") }

// pillarKeepsOrder is true where Salt holds the pillar in OrderedDicts, which the yaml filter does not sort:
// on a minion that compiled it itself.
func (s *session) pillarKeepsOrder() bool { return s.settings().FileClient == "local" }

// location gives the variables that tell a template where it is. Without an SLS name, Salt knows only the file's name.
func location(src Source) *object.Dict {
	file := src.Path
	if src.SLS == "" {
		file = path.Base(src.name())
	}
	folder := path.Dir(file)
	return object.NewDict(
		"sls", src.SLS, "tplpath", cmp.Or(src.LocalPath, src.Path), "tplfile", file, "tpldir", folder,
		"tpldot", joined(folder, "."), "slspath", joined(folder, "/"), "slsdotpath", joined(folder, "."),
		"slscolonpath", joined(folder, ":"), "sls_path", joined(folder, "_"))
}

// joined writes a folder with another separator, and the root as nothing.
func joined(folder, separator string) string {
	if folder == "." {
		return ""
	}
	return strings.ReplaceAll(folder, "/", separator)
}

func orderedDict(c *object.Call) any {
	dict := &object.Dict{Ordered: true}
	dict.UpdateFrom(c)
	return dict
}

// ifElse takes pairs of a target and a value, then a default, and gives the first value whose target matches.
func (s *session) ifElse(c *object.Call) any {
	choices := c.Varargs()
	if len(choices)%2 == 0 {
		object.Raise("The ifelse function must have an odd number of arguments!")
	}
	kind, id := c.TextOr("tgt_type", "compound"), c.TextOr("minion_id", object.Str(object.Item(c.Engine.Global("opts"), "id")))
	nodegroups := s.settings().Nodegroups
	for ; len(choices) > 1; choices = choices[2:] {
		matches, isFixed := choices[0].(bool)
		if !isFixed {
			matcher := object.Must(target.Compile(object.Str(choices[0]), kind, target.Options{Nodegroups: nodegroups}))
			matches = matcher.Match(id, s.Grains, s.Pillar)
		}
		if matches {
			return choices[1]
		}
	}
	return choices[0]
}

func (s *session) fullContext(c *object.Call) any {
	all := &object.Dict{}
	if s.location != nil {
		all.Update(s.location)
	}
	for _, name := range append([]any{"grains", "pillar", "opts", "saltenv"}, s.src.Vars.Keys()...) {
		all.Set(name, c.Engine.Global(object.Str(name)))
	}
	return all
}
