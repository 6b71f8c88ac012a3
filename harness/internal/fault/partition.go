package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Partition is a fault of the network.
type Partition struct{ OnLinks }

// About implements document.Kind.
func (*Partition) About() document.About {
	return document.About{Name: "partition", Doc: "Holds all data and closes nothing, so that buffers fill. At the end it flows again."}
}

// Need implements scenario.Fault.
func (f *Partition) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Partition) }

// Begin implements engine.Fault.
func (f *Partition) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Partition}, record.Holds)
}
