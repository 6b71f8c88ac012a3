package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Bandwidth is a fault of the network.
type Bandwidth struct {
	OnLinks
	Rate scenario.Size `yaml:"rate,required" doc:"Bytes a second, on each connection and in each direction."`
}

// About implements document.Kind.
func (*Bandwidth) About() document.About {
	return document.About{Name: "bandwidth", Doc: "Limits how fast data flows."}
}

// Validate implements scenario.Fault.
func (f *Bandwidth) Validate(v *scenario.Validator, step *scenario.Step) {
	f.OnLinks.Validate(v, step)
	if f.Rate < 1000 {
		v.Problem(f.Line, "rate: the least is 1KB a second")
	}
}

// Need implements scenario.Fault.
func (f *Bandwidth) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Bandwidth) }

// Begin implements engine.Fault.
func (f *Bandwidth) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Bandwidth, Rate: int64(f.Rate)}, record.Slows)
}
