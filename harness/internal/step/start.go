package step

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Start starts a daemon.
type Start struct {
	OnDaemon
	Starting
}

// About implements document.Kind.
func (*Start) About() document.About {
	return document.About{Name: "start", Doc: "Starts a daemon. It waits until that serves, or has signed in if it can reach its masters. " +
		"With `may-fail` the daemon may end, or not get that far by the `deadline`. The result is then `{serves, ended}`, with the daemon's exit status."}
}

// Traits implements scenario.Action.
func (*Start) Traits() scenario.Traits {
	return scenario.Traits{IsHarmless: true, Lasts: true, ReportsFailure: true}
}

// Validate implements scenario.Action.
func (c *Start) Validate(v *scenario.Validator, step *scenario.Step) {
	c.OnDaemon.Validate(v, step)
	c.validate(v, step, c.Daemon)
}

// Play implements engine.Action.
func (c *Start) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return c.start(ctx, p, s, p.Site.Daemon(c.Daemon))
}

// Starting is what the kinds that start a daemon have in common.
type Starting struct {
	NoWait bool `yaml:"no-wait,beside" doc:"Goes on without waiting for a minion or a syndic to sign in. With may-fail it may then end at any time."`
}

func (c Starting) validate(v *scenario.Validator, step *scenario.Step, daemon string) {
	if role := v.Nodes[daemon].Role; c.NoWait && (role == scenario.Master || role == scenario.API) {
		v.Problem(step.Line, "no-wait goes with a minion or a syndic; to do something while %s starts, put both under parallel", daemon)
	}
}

func (c Starting) start(ctx context.Context, p *engine.Player, s *engine.Playing, d *site.Daemon) error {
	began := time.Now()
	started, err := p.StartIn(ctx, d, site.Manner{NoWait: c.NoWait, MayFail: s.MayFail, Deadline: s.Deadline})
	if err != nil || !s.MayFail {
		return err
	}
	op := gave("start "+d.Name, map[string]bool{"serves": started.Serves, "ended": started.Exit != nil})
	if op.Step, op.Took = s.Name, time.Since(began); started.Exit != nil {
		op.Status, op.Output = started.Exit.Code, started.Exit.Log
	}
	p.Journal.Add(record.Entry{Operation: op})
	return nil
}
