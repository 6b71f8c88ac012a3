package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Limits lowers those of a running daemon.
type Limits struct {
	onAnySite
	needsNothing
	Node string `yaml:"node,required" doc:"The daemon."`
	scenario.Limits
}

// About implements document.Kind.
func (*Limits) About() document.About {
	return document.About{Name: "limits", Doc: "Lowers the limits of a daemon's processes."}
}

// Validate implements scenario.Fault.
func (f *Limits) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.Daemon(f.Line, f.Node)
	v.Limits(f.Limits)
	if f.OpenFiles == 0 && f.Memory == 0 {
		v.Problem(f.Line, "limits: expected open-files or memory")
	}
}

// Begin implements engine.Fault.
func (f *Limits) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	d := p.Site.Daemon(f.Node)
	if err := o.Excuse(ctx, p.ExcusesOnDaemon(record.Drops, d)...); err != nil {
		return err
	}
	return o.Act([]string{f.Node}, func() (engine.Undo, error) {
		return undoOn(o.ID, d.Host), d.Host.Limit(ctx, agent.Restraint{ID: o.ID, Node: f.Node, Limits: site.Confinement(f.Limits)})
	})
}
