package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Resolver keeps a host from looking up names.
type Resolver struct {
	OnHost
	How string `yaml:"how,required" oneof:"hangs fails denies" doc:"It never answers, reports a failure, or says that there is no such name."`
}

// About implements document.Kind.
func (*Resolver) About() document.About {
	return document.About{Name: "resolver", Doc: "The daemon's host can resolve no name but localhost: not its own, nor those of a `by-name` minion's masters."}
}

// Need implements scenario.Fault.
func (f *Resolver) Need(n *scenario.Needs, step *scenario.Step) {
	f.OnHost.Need(n, step)
	n.Resolver = true
}

// Begin implements engine.Fault.
func (f *Resolver) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(p, o, func(host *site.Host) error {
		return host.BreakResolver(ctx, agent.BadResolver{ID: o.ID, How: f.How})
	})
}
