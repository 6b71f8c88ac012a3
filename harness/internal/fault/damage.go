package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Damage spoils or removes files.
type Damage struct {
	OnHost
	Path string `yaml:"path,required" doc:"A glob for files or folders, in the folder of the daemon's host."`
	How  string `yaml:"how,required" oneof:"remove empty halve garble"`
}

// About implements document.Kind.
func (*Damage) About() document.About {
	return document.About{Name: "damage", Doc: "Removes files, or spoils their content. Nothing is mended at the end."}
}

// Validate implements scenario.Fault.
func (f *Damage) Validate(v *scenario.Validator, step *scenario.Step) {
	f.OnHost.Validate(v, step)
	v.InHost(f.Line, f.Path)
}

// Begin implements engine.Fault.
func (f *Damage) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(p, o, func(host *site.Host) error {
		return host.Damage(ctx, agent.Damage{ID: o.ID, Glob: f.Path, How: f.How})
	})
}
