package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// StalledListeners clog a master's event bus.
type StalledListeners struct {
	onAnySite
	needsNothing
	Count int `yaml:",value" doc:"N"`
}

// About implements document.Kind.
func (*StalledListeners) About() document.About {
	return document.About{Name: "stalled-listeners", Doc: "That many connections to the event socket of the step's master never read. It excuses nothing."}
}

// Validate implements scenario.Fault.
func (f *StalledListeners) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Within(step.Line, "stalled-listeners", f.Count, 0, 1000)
	if f.Count > 0 {
		v.EachOf(step.Line, "master", []string{step.Node}, scenario.Master)
	}
}

// Begin implements engine.Fault.
func (f *StalledListeners) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	if f.Count == 0 {
		return nil
	}
	d := p.Site.Daemon(o.Step.Node)
	return o.Act([]string{d.Name}, func() (engine.Undo, error) {
		return undoOn(o.ID, d.Host), d.Host.Stall(ctx, agent.Interference{ID: o.ID, SockDir: d.SockDir(), Listeners: f.Count})
	})
}
