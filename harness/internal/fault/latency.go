package fault

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Latency is a fault of the network.
type Latency struct {
	OnLinks
	Delay  time.Duration `yaml:"delay,required" doc:"In each direction."`
	Jitter time.Duration `yaml:"jitter" doc:"By how much the delay varies."`
}

// noticeable is the delay from which a slow link explains that a tool gave up on an answer.
const noticeable = 500 * time.Millisecond

// About implements document.Kind.
func (*Latency) About() document.About { return document.About{Name: "latency", Doc: "Delays data."} }

// Need implements scenario.Fault.
func (f *Latency) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Latency) }

// Begin implements engine.Fault.
func (f *Latency) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	var effect record.Effect
	if f.Delay+f.Jitter >= noticeable {
		effect = record.Slows
	}
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Latency, Delay: f.Delay, Jitter: f.Jitter}, effect)
}
