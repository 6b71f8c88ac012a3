package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Restart stops a daemon and starts it again.
type Restart struct {
	OnDaemon
	Starting
	Target string        `yaml:"target,beside" doc:"The Salt that it comes back as, in the form of a node's target."`
	Config scenario.Data `yaml:"config,beside" doc:"Options to lay over those that it has."`
}

// About implements document.Kind.
func (*Restart) About() document.About {
	return document.About{Name: "restart", Doc: "Is `stop`, then `start`. In between, the daemon can get another Salt or other options. It keeps its keys and caches."}
}

// Traits implements scenario.Action.
func (c *Restart) Traits() scenario.Traits {
	return scenario.Traits{IsHarmless: c.Config.Value == nil, ReportsFailure: true}
}

// Validate implements scenario.Action.
func (c *Restart) Validate(v *scenario.Validator, step *scenario.Step) {
	c.OnDaemon.Validate(v, step)
	c.validate(v, step, c.Daemon)
	v.Options(step.Line, "restart", v.Nodes[c.Daemon].Role, c.Config)
}

// Need implements scenario.Action.
func (c *Restart) Need(n *scenario.Needs, step *scenario.Step) {
	c.OnDaemon.Need(n, step)
	n.Target(c.Daemon, c.Target)
}

// Play implements engine.Action.
func (c *Restart) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	d := p.Site.Daemon(c.Daemon)
	if err := p.Stop(ctx, d); err != nil {
		return err
	}
	if c.Target != "" || c.Config.Value != nil {
		if err := p.Site.Change(ctx, d, c.Target, c.Config.Map()); err != nil {
			return err
		}
	}
	return c.start(ctx, p, s, d)
}
