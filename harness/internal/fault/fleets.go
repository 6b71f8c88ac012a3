package fault

import (
	"context"
	"errors"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// OnFleets is what the faults of virtual minions have in common.
type OnFleets struct {
	scenario.Place
	Nodes []string `yaml:"nodes" doc:"The fleets that it acts on. By default all."`
}

// Applies implements scenario.Fault.
func (*OnFleets) Applies(s *scenario.Scenario) error {
	if len(s.NodesWith(scenario.Fleet)) == 0 {
		return errors.New("it needs a fleet")
	}
	return nil
}

// Need implements scenario.Fault.
func (*OnFleets) Need(n *scenario.Needs, step *scenario.Step) { n.VirtualMinions = "step " + step.Name }

// afflict does something to some minions of a shard, and gives their ids.
type afflict = func(*agent.Client, context.Context, agent.SomeMinions) ([]string, error)

// begin spreads the fault evenly over the shards. Whom it excuses is known only then.
func (f *OnFleets) begin(ctx context.Context, p *engine.Player, o *engine.Occasion, effect record.Effect, do afflict, howMany func(total int) int) error {
	var shards []*site.Shard
	total := 0
	for _, shard := range p.Site.Shards {
		if len(f.Nodes) == 0 || slices.Contains(f.Nodes, shard.Node.Name) {
			shards, total = append(shards, shard), total+shard.Minions.Count
		}
	}
	return o.Act(f.Nodes, func() (engine.Undo, error) {
		excuse := record.Excuse{Effect: effect, Retries: scenario.Node{}.Retries()}
		var hosts []*site.Host
		wanted, before := howMany(total), 0
		for _, shard := range shards {
			after := before + shard.Minions.Count
			some := agent.SomeMinions{ID: o.ID, Count: wanted*after/total - wanted*before/total}
			// Steps that join the fleet themselves measure how it comes back, so that is not waited for.
			if !p.Scenario.Needs.StepsJoinFleet {
				some.Rejoin = p.Scenario.Patience
			}
			ids, err := do(shard.Host.Client, ctx, some)
			if err != nil {
				return nil, err
			}
			excuse.Minions, hosts, before = append(excuse.Minions, ids...), append(hosts, shard.Host), after
		}
		return undoOn(o.ID, hosts...), o.Excuse(ctx, excuse)
	})
}
