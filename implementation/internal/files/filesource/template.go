package filesource

import (
	"context"
	"errors"
	"os"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Variables is the arguments that give a template its variables.
type Variables struct {
	Defaults any `arg:"defaults"`
	Context  any `arg:"context"`
}

// Over lays defaults, and then context, over the variables that a state provides.
func (v Variables) Over(provided *value.Map) (*value.Map, error) {
	merged := provided.Clone()
	for _, layer := range []struct {
		title string
		given any
	}{{"Defaults", v.Defaults}, {"Context", v.Context}} {
		if variables, ok := layer.given.(*value.Map); ok {
			for name, variable := range variables.All() {
				merged.Set(name, variable)
			}
		} else if pyval.Truthy(layer.given) {
			return nil, errors.New(layer.title + " must be formed as a dict")
		}
	}
	return merged, nil
}

// Render renders the local copy of the source as a template.
func (s Source) Render(ctx context.Context, env *execution.Env, engine, local string, variables *value.Map) (string, error) {
	content, err := os.ReadFile(local)
	if err != nil {
		return "", err
	}
	template := render.Source{LocalPath: local, Content: content, Saltenv: s.saltenv, Vars: variables}
	if s.Served() {
		if template.Path, template.Saltenv, err = fileclient.ParseURL(s.URL, s.saltenv); err != nil {
			return "", err
		}
	}
	return render.For(env).Text(ctx, engine, template)
}
