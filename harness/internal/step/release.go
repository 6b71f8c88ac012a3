package step

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Release opens a gate.
type Release struct{ OnGate }

// About implements document.Kind.
func (*Release) About() document.About {
	return document.About{Name: "release", Doc: "Opens a [gate](scenarios.md#gates) for good, so that the jobs that it holds go on."}
}

// Traits implements scenario.Action.
func (*Release) Traits() scenario.Traits {
	return scenario.Traits{IsHarmless: true, Lasts: true}
}

// Play implements engine.Action.
func (c *Release) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) (err error) {
	for _, host := range p.DaemonHosts() {
		err = errors.Join(err, host.Write(ctx, agent.Opening(c.Gate)))
	}
	return err
}
