package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Pause freezes daemons.
type Pause struct {
	onAnySite
	needsNothing
	Daemons []string `yaml:",value" doc:"[NODE, ...]"`
}

// About implements document.Kind.
func (*Pause) About() document.About {
	return document.About{Name: "pause", Doc: "Stops all of a daemon's processes with SIGSTOP."}
}

// Validate implements scenario.Fault.
func (f *Pause) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Daemon(step.Line, f.Daemons...)
}

// Begin implements engine.Fault.
func (f *Pause) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	for _, name := range f.Daemons {
		d, id := p.Site.Daemon(name), o.ID+" "+name
		err := o.Excuse(ctx, p.ExcusesOnDaemon(record.Holds, d)...)
		if err == nil {
			err = o.Act([]string{name}, func() (engine.Undo, error) {
				return undoOn(id, d.Host), d.Host.Pause(ctx, agent.Restraint{ID: id, Node: name})
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
