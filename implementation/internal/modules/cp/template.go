package cp

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Template is text to render with the minion's grains, pillar and functions.
type Template struct {
	Engine    string
	Name      string // for messages and relative imports
	Text      []byte
	Saltenv   string
	Variables *value.Map // may be nil
}

// Render renders a template.
func Render(ctx context.Context, env *execution.Env, template Template) ([]byte, error) {
	path, saltenv := template.Name, env.Saltenv(template.Saltenv)
	if strings.HasPrefix(path, fileclient.Scheme) {
		path, saltenv, _ = fileclient.ParseURL(path, saltenv) // it has been fetched, so it is valid
	}
	// Salt lets the caller's variables be given directly, or under defaults and context.
	variables := function.UserKeywords(template.Variables)
	for _, group := range []string{"defaults", "context"} {
		if more, ok := variables.At(group).(*value.Map); ok {
			variables = pyval.Merge(variables, more, "overwrite", false)
		}
	}
	text, err := render.For(env).Text(ctx, template.Engine, render.Source{Path: path, Content: template.Text, Saltenv: saltenv, Vars: variables})
	return []byte(text), err
}

// RenderInPlace replaces each text by its rendering, unless engine is empty.
func RenderInPlace(ctx context.Context, env *execution.Env, engine, saltenv string, texts ...*string) error {
	if engine == "" {
		return nil
	}
	for _, text := range texts {
		rendered, err := Render(ctx, env, Template{Engine: engine, Name: "<argument>", Text: []byte(*text), Saltenv: saltenv})
		if err != nil {
			return err
		}
		*text = string(rendered)
	}
	return nil
}
