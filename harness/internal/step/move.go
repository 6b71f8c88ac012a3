package step

import (
	"context"
	"errors"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Move gives a master a new address.
type Move struct {
	needsNothing
	Master string `yaml:",value" doc:"MASTER"`
}

// About implements document.Kind.
func (*Move) About() document.About {
	return document.About{Name: "move", Doc: "Gives a master a new address for its `by-name` minions: the name points there, and the old address refuses."}
}

// Traits implements scenario.Action.
func (*Move) Traits() scenario.Traits { return scenario.Traits{IsHarmless: true} }

// Validate implements scenario.Action.
func (m *Move) Validate(v *scenario.Validator, step *scenario.Step) {
	v.EachOf(step.Line, "master", []string{m.Master}, scenario.Master)
	if !slices.ContainsFunc(v.NodesWith(scenario.Minion), func(n scenario.Node) bool { return n.ByName && slices.Contains(n.Masters, m.Master) }) {
		v.Problem(step.Line, "move needs a minion that knows %s by-name", m.Master)
	}
}

// Play excuses the jobs under way, since Salt sends their returns to the old address.
func (m *Move) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	byName := func(node, master string) bool { return master == m.Master && p.Scenario.Nodes[node].ByName }
	end, err := p.Excuse(ctx, p.ExcusesOnLinks(record.Ends, byName)...)
	if err == nil {
		err = p.Site.Move(ctx, p.Site.Daemon(m.Master))
	}
	return errors.Join(err, end(ctx))
}
