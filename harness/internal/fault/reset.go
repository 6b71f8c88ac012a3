package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Reset is a fault of the network.
type Reset struct{ OnLinks }

// About implements document.Kind.
func (*Reset) About() document.About {
	return document.About{Name: "reset", Doc: "Resets every connection, and each new one when it sends."}
}

// Need implements scenario.Fault.
func (f *Reset) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Reset) }

// Begin implements engine.Fault.
func (f *Reset) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Reset}, record.Drops)
}
