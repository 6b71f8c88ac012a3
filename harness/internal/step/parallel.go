package step

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Parallel runs others at once.
type Parallel struct {
	needsNothing
	alwaysValid
	Steps []scenario.Step `yaml:",value" doc:"[STEP, ...]"`
}

// About implements document.Kind.
func (*Parallel) About() document.About {
	return document.About{Name: "parallel", Doc: "Runs steps at once. A check on it judges all that is inside."}
}

// Traits implements scenario.Action.
func (g *Parallel) Traits() scenario.Traits {
	return scenario.Traits{Inner: g.Steps, IsGroup: true, IsParallel: true, Unit: "round", IsHarmless: true, LeavesMasterAlone: true}
}

// Play implements engine.Action.
func (g *Parallel) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.Repeat(ctx, s, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for i := range g.Steps {
			group.Go(func() error { return p.Play(ctx, &g.Steps[i]) })
		}
		return group.Wait()
	})
}
