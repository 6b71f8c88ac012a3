package step

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Idle does nothing for a time.
type Idle struct {
	needsNothing
	alwaysValid
	For time.Duration `yaml:",value" doc:"DURATION"`
}

// About implements document.Kind.
func (*Idle) About() document.About {
	return document.About{Name: "idle", Doc: "Does nothing, for bugs that only time brings out."}
}

// Traits implements scenario.Action.
func (*Idle) Traits() scenario.Traits {
	return scenario.Traits{Unit: "second", HasHalves: true, IsTimed: true, IsHarmless: true, LeavesMasterAlone: true}
}

// Play counts the halves of its time as its operations.
func (i *Idle) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.InHalves(ctx, s, 2, func(until int) error {
		halves := until - s.Done
		s.Done = until
		return engine.Pause(ctx, i.For/2*time.Duration(halves))
	})
}
