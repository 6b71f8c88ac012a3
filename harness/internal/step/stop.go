package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Stop ends a daemon in good order.
type Stop struct{ OnDaemon }

// About implements document.Kind.
func (*Stop) About() document.About {
	return document.About{Name: "stop", Doc: "Ends a daemon with SIGTERM, once the returns that are due have come."}
}

// Play implements engine.Action.
func (c *Stop) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	return p.Stop(ctx, p.Site.Daemon(c.Daemon))
}
