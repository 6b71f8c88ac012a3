package statecall

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// SourceArgs are the arguments of a state that reads a source, which may be a template.
type SourceArgs struct {
	filesource.Options
	filesource.Variables
	Template string `arg:"template"`
}

// Text fetches and renders a source.
func (a SourceArgs) Text(ctx context.Context, call *state.Call, declared any) (string, error) {
	source, err := filesource.Choose(ctx, call.Files(), call.FileEnv, declared, a.Options)
	if err != nil {
		return "", err
	}
	local, err := source.Fetch(ctx, "")
	if err != nil {
		return "", err
	} else if a.Template == "" {
		return fsops.Read(local)
	}
	variables, err := a.Over(value.NewMap("source", source.URL))
	if err != nil {
		return "", err
	}
	return source.Render(ctx, call.Env, a.Template, local, variables)
}

// Fetch returns a local copy of a file that comes with no hash, such as a key or a list of requirements.
func Fetch(ctx context.Context, env *execution.Env, location, saltenv string) (string, error) {
	// UseETag has it downloaded each time, so that a changed file is seen.
	source, err := filesource.Choose(ctx, env.Files(), env.Saltenv(saltenv), location, filesource.Options{UseETag: true, VerifySSL: true})
	if err != nil {
		return "", err
	}
	return source.Fetch(ctx, "")
}

// Option returns a setting as text, from the configuration, the grains or the pillar.
func Option(ctx context.Context, env *execution.Env, name string) string {
	setting, err := env.Call(ctx, "config.option", function.Positional(name))
	if err != nil || !pyval.Truthy(setting) {
		return ""
	}
	return pyval.Str(setting)
}
