package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Steps runs others in turn.
type Steps struct {
	needsNothing
	alwaysValid
	Steps []scenario.Step `yaml:",value" doc:"[STEP, ...]"`
}

// About implements document.Kind.
func (*Steps) About() document.About {
	return document.About{Name: "steps", Doc: "Runs steps in turn, as one. A check on it judges all that is inside."}
}

// Traits implements scenario.Action.
func (g *Steps) Traits() scenario.Traits {
	return scenario.Traits{Inner: g.Steps, IsGroup: true, Unit: "round", IsHarmless: true, LeavesMasterAlone: true}
}

// Play implements engine.Action.
func (g *Steps) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.Repeat(ctx, s, func(ctx context.Context) error {
		for i := range g.Steps {
			if err := p.Play(ctx, &g.Steps[i]); err != nil {
				return err
			}
		}
		return nil
	})
}
