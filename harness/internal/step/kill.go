package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Kill ends a daemon at once.
type Kill struct{ OnDaemon }

// About implements document.Kind.
func (*Kill) About() document.About {
	return document.About{Name: "kill", Doc: "Ends all of a daemon's processes with SIGKILL."}
}

// Play implements engine.Action.
func (c *Kill) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	return p.Kill(ctx, p.Site.Daemon(c.Daemon))
}
