package fault

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Clock makes a host's time of day jump.
type Clock struct {
	OnHost
	Ahead time.Duration `yaml:"ahead,choice" doc:"How far it jumps forward."`
	Back  time.Duration `yaml:"back,choice" doc:"How far it jumps back."`
}

// About implements document.Kind.
func (*Clock) About() document.About {
	return document.About{Name: "clock", Doc: "The time of day on the daemon's host jumps, and at the end jumps back. It needs libfaketime and a real Salt. " +
		"Monotonic clocks and the times of files do not move."}
}

// Need implements scenario.Fault.
func (f *Clock) Need(n *scenario.Needs, step *scenario.Step) {
	f.OnHost.Need(n, step)
	n.Clocks = append(n.Clocks, f.Node)
}

// Begin implements engine.Fault.
func (f *Clock) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(p, o, func(host *site.Host) error {
		return host.SetClock(ctx, agent.Jump{ID: o.ID, By: f.Ahead - f.Back})
	})
}
