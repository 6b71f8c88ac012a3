package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Refuse is a fault of the network.
type Refuse struct{ OnLinks }

// About implements document.Kind.
func (*Refuse) About() document.About {
	return document.About{Name: "refuse", Doc: "Closes every connection, and the ports."}
}

// Need implements scenario.Fault.
func (f *Refuse) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Refuse) }

// Begin implements engine.Fault.
func (f *Refuse) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Refuse}, record.Drops)
}
