package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// BlackHole is a fault of the network.
type BlackHole struct{ OnLinks }

// About implements document.Kind.
func (*BlackHole) About() document.About {
	return document.About{Name: "black-hole", Doc: "Drops all data, and closes the connections at the end."}
}

// Need implements scenario.Fault.
func (f *BlackHole) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.BlackHole) }

// Begin implements engine.Fault.
func (f *BlackHole) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.BlackHole}, record.Drops)
}
