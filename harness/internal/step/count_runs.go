package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// CountRuns gives how often jobs have come to a gate.
type CountRuns struct{ OnGate }

// About implements document.Kind.
func (*CountRuns) About() document.About {
	return document.About{Name: "count-runs", Doc: "The result is how often jobs have come to a [gate](scenarios.md#gates) so far, on all hosts."}
}

// Traits implements scenario.Action.
func (*CountRuns) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, IsHarmless: true, Unit: "command"}
}

// Play implements engine.Action.
func (c *CountRuns) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *CountRuns) run(ctx context.Context, p *engine.Player, _ *engine.Playing) (*record.Operation, error) {
	total, err := c.runs(ctx, p)
	return gave("count-runs "+c.Gate, total), err
}
