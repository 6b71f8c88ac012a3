package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Start starts a daemon.
type Start struct{ OnDaemon }

// About implements document.Kind.
func (*Start) About() document.About {
	return document.About{Name: "start", Doc: "Starts a daemon. It waits until that serves, or has signed in if it can reach its masters."}
}

// Play implements engine.Action.
func (c *Start) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	return p.Start(ctx, p.Site.Daemon(c.Daemon))
}
