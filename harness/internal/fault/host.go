package fault

import (
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
)

// OnHost is what the faults of a host have in common. They excuse nothing: a scenario says what may go wrong under them.
type OnHost struct {
	scenario.Place
	onAnySite
	Node string `yaml:"node,required" doc:"The daemon."`
}

// Validate implements scenario.Fault.
func (f *OnHost) Validate(v *scenario.Validator, _ *scenario.Step) { v.Daemon(f.Line, f.Node) }

// Need implements scenario.Fault.
func (*OnHost) Need(n *scenario.Needs, _ *scenario.Step) { n.HarmsHosts = true }

func (f *OnHost) begin(p *engine.Player, o *engine.Occasion, act func(*site.Host) error) error {
	host := p.Site.HostOf(f.Node)
	return o.Act([]string{f.Node}, func() (engine.Undo, error) { return undoOn(o.ID, host), act(host) })
}
