package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Vanish is a fault of the network.
type Vanish struct{ OnLinks }

// About implements document.Kind.
func (*Vanish) About() document.About {
	return document.About{Name: "vanish", Doc: "Resets the open connections at the minion's end only. The master's end stays open and silent for good."}
}

// Need implements scenario.Fault.
func (f *Vanish) Need(n *scenario.Needs, _ *scenario.Step) { f.needProxy(n, netfault.Vanish) }

// Begin implements engine.Fault.
func (f *Vanish) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(ctx, p, o, netfault.Fault{Kind: netfault.Vanish}, record.Drops)
}
