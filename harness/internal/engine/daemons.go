package engine

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Start starts a daemon, waits until it serves, and ends the excuses for its absence.
func (p *Player) Start(ctx context.Context, d *site.Daemon) error {
	_, err := p.StartIn(ctx, d, site.Manner{})
	return err
}

// StartIn is Start in another manner. The excuses stay if the daemon has ended again.
func (p *Player) StartIn(ctx context.Context, d *site.Daemon, manner site.Manner) (site.Started, error) {
	started, err := p.Site.StartDaemon(ctx, d, manner)
	if err != nil {
		return started, err
	} else if started.Exit != nil {
		return started, p.wentDown(ctx, d, true)
	}
	if end, wasDown := p.down.LoadAndDelete(d.Name); wasDown {
		err = end.(func(context.Context) error)(ctx)
	}
	return started, err
}

// Stop ends a daemon in good order, once the returns that are due have come.
func (p *Player) Stop(ctx context.Context, d *site.Daemon) error {
	if err := p.AwaitReturns(ctx); err != nil {
		return err
	}
	if err := p.wentDown(ctx, d, true); err != nil {
		return err
	}
	return p.Site.Stop(ctx, d)
}

// Kill ends all of a daemon's processes at once.
func (p *Player) Kill(ctx context.Context, d *site.Daemon) error {
	if err := p.wentDown(ctx, d, false); err != nil {
		return err
	}
	return p.Site.Kill(ctx, d)
}

// Stalled records a stall with what some daemons were waiting for.
func (p *Player) Stalled(ctx context.Context, stall *record.Stall, daemons ...*site.Daemon) {
	stall.Stacks = map[string]string{}
	for _, d := range daemons {
		if stacks, err := d.Host.Stacks(ctx, d.Name); err == nil && stacks != "" {
			stall.Stacks[d.Name] = stacks
		}
	}
	p.Journal.Add(record.Entry{Stall: stall})
}
