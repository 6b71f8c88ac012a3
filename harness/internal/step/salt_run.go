package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SaltRun is a `salt-run` command.
type SaltRun struct {
	scenario.Place
	needsNothing
	alwaysValid
	Invocation
}

// About implements document.Kind.
func (*SaltRun) About() document.About {
	return document.About{Name: "salt-run", Doc: "Runs `salt-run`. The result is the answer."}
}

// Traits implements scenario.Action.
func (c *SaltRun) Traits() scenario.Traits { return c.traits() }

// Play implements engine.Action.
func (c *SaltRun) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *SaltRun) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	op, _, err := runTool(ctx, p, s, s.Node, "salt-run", texts(c.Flags), c.words())
	return op, err
}
