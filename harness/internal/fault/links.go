package fault

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// OnLinks is what the faults of the network have in common. The links that they break run through proxies.
type OnLinks struct{ scenario.Links }

var linkedRoles = []scenario.Role{scenario.Minion, scenario.Fleet, scenario.Syndic}

// Applies implements scenario.Fault.
func (*OnLinks) Applies(s *scenario.Scenario) error {
	if len(s.NodesWith(linkedRoles...)) == 0 {
		return errors.New("it needs a minion, a fleet or a syndic")
	}
	return nil
}

// Validate implements scenario.Fault.
func (f *OnLinks) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.EachOf(f.Line, "minion, fleet or syndic", f.Nodes, linkedRoles...)
	v.EachOf(f.Line, "master", []string{f.Master}, scenario.Master)
}

func (f *OnLinks) needProxy(n *scenario.Needs, kind netfault.Kind) {
	n.Proxies = append(n.Proxies, scenario.Proxy{Links: f.Links, Toxic: kind.Toxic()})
}

// begin excuses nothing if the effect is "".
func (f *OnLinks) begin(ctx context.Context, p *engine.Player, o *engine.Occasion, what netfault.Fault, effect record.Effect) error {
	if effect != "" {
		if err := o.Excuse(ctx, p.ExcusesOnLinks(effect, f.Selects)...); err != nil {
			return err
		}
	}
	return o.Act(f.Nodes, func() (engine.Undo, error) { return p.Site.BreakLinks(ctx, o.ID, f.Links, what) })
}
