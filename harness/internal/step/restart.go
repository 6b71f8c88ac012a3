package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Restart stops a daemon and starts it again.
type Restart struct{ OnDaemon }

// About implements document.Kind.
func (*Restart) About() document.About {
	return document.About{Name: "restart", Doc: "Is `stop`, then `start`."}
}

// Play implements engine.Action.
func (c *Restart) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	if err := p.Stop(ctx, p.Site.Daemon(c.Daemon)); err != nil {
		return err
	}
	return p.Start(ctx, p.Site.Daemon(c.Daemon))
}
