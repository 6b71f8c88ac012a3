package render

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
)

// For returns the renderer of a job: its grains, pillar, options, execution functions and salt:// files.
func For(env *execution.Env) *Renderer {
	job := jobView{env}
	return &Renderer{Loader: job, Functions: job, Options: env, Grains: env.Grains(), Pillar: env.Pillar()}
}

type jobView struct{ env *execution.Env }

func (j jobView) Load(ctx context.Context, path, saltenv string) ([]byte, error) {
	return j.env.Files().Read(ctx, fileclient.Scheme+path, saltenv)
}

func (j jobView) Has(name string) bool {
	if strings.Contains(name, ".") {
		return j.env.Functions().Has(name)
	}
	return j.env.Functions().HasModule(name)
}

func (j jobView) Job() *execution.Env { return j.env }

func (j jobView) Renderers() (*execution.Registry, *execution.Env) {
	return j.env.Extensions("renderers"), j.env.WithOwnRetcode()
}

// Call keeps a command that fails inside a template from setting the job's exit code.
func (j jobView) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return j.env.WithOwnRetcode().Call(ctx, name, args)
}
