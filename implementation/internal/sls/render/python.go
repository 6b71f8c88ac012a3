package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// A PythonHost is Functions that can also run the renderers py and pyobjects, and a site's own _renderers.
type PythonHost interface {
	// Renderers returns functions named NAME.render, and the job to run them in. Both are nil if there is none.
	Renderers() (*execution.Registry, *execution.Env)
}

// python runs a renderer that is written in Python. spec is its name and any arguments.
func (r *Renderer) python(ctx context.Context, spec string, input any, src Source, vars *value.Map) (any, error) {
	name, argline, _ := strings.Cut(spec, " ")
	var renderers *execution.Registry
	var env *execution.Env
	if host, ok := r.Functions.(PythonHost); ok {
		renderers, env = host.Renderers()
	}
	if renderers == nil {
		return nil, fmt.Errorf("%s: the renderer '%s' is not available here; there are jinja, yaml, json and gpg", src.name(), name)
	}
	renderer, err := renderers.Lookup(name + ".render")
	if missing, ok := errors.AsType[*function.NotAvailableError](err); ok {
		reason := cmp.Or(missing.Reason, "there are jinja, yaml, json, gpg, py, pyobjects and those synced from _renderers")
		return nil, fmt.Errorf("%s: the renderer '%s' is not available; %s", src.name(), name, reason)
	}
	keywords := value.NewMap("tmplpath", cmp.Or(src.LocalPath, src.name()))
	if argline = strings.TrimSpace(argline); argline != "" {
		keywords.Set("argline", argline)
	}
	pyval.MergeInto(keywords, vars, "overwrite", false)
	keywords.Delete("saltenv")
	keywords.Delete("sls")
	result, err := renderer.Call(ctx, env, function.Args{Positional: []any{input, cmp.Or(src.Saltenv, "base"), src.SLS}, Keywords: keywords})
	if err != nil {
		return nil, fmt.Errorf("%s: the renderer '%s' failed: %w", src.name(), name, err)
	}
	return pyval.MarkPlain(result), nil
}

// pythonTemplate renders a file template of the engine py, whose run() returns the text.
func (r *Renderer) pythonTemplate(ctx context.Context, src Source) (string, error) {
	vars := pyval.Merge(src.Vars, value.NewMap("context", src.Vars.Clone()), "overwrite", false)
	result, err := r.python(ctx, "py", string(src.Content), src, vars)
	switch text := result.(type) {
	case string:
		return text, nil
	case []byte:
		return string(text), nil
	}
	return "", cmp.Or(err, fmt.Errorf("%s: run() must return text, not a %s", src.name(), pyval.TypeName(result)))
}
