package engine

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// control plays the steps that start, end, signal or move a daemon.
func (p *player) control(ctx context.Context, s *playing) error {
	switch {
	case s.Start != nil:
		return p.bringUp(ctx, p.site.Daemon(*s.Start))
	case s.Stop != nil:
		return p.stop(ctx, p.site.Daemon(*s.Stop))
	case s.Restart != nil:
		if err := p.stop(ctx, p.site.Daemon(*s.Restart)); err != nil {
			return err
		}
		return p.bringUp(ctx, p.site.Daemon(*s.Restart))
	case s.Kill != nil:
		return p.kill(ctx, p.site.Daemon(*s.Kill))
	case s.Move != nil:
		return p.excusing(ctx, func() error { return p.site.Move(ctx, p.site.Daemon(*s.Move)) })
	case s.Signal != nil:
		signal := unix.SignalNum("SIG" + strings.TrimPrefix(*s.Signal, "SIG"))
		reached, err := p.site.Daemon(s.Node).Host.Signal(ctx, agent.Signalling{Node: s.Node, Process: s.Process, Signal: signal})
		if s.done = reached; err == nil && reached == 0 {
			return fmt.Errorf("%s has no process %q to signal", s.Node, s.Process)
		}
		return err
	}
	return nil
}

func (p *player) stop(ctx context.Context, d *site.Daemon) error {
	if err := p.awaitReturns(ctx); err != nil {
		return err
	}
	p.wentDown(d)
	return p.site.Stop(ctx, d)
}

func (p *player) kill(ctx context.Context, d *site.Daemon) error {
	return p.excusing(ctx, func() error {
		p.wentDown(d)
		return p.site.Kill(ctx, d)
	})
}

func (p *player) bringUp(ctx context.Context, d *site.Daemon) error {
	if err := p.site.StartDaemon(ctx, d); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down[d.Name] {
		delete(p.down, d.Name)
		p.journal.Add(record.Entry{Excuse: &record.Excuse{End: true}})
	}
	return nil
}

// wentDown excuses lost returns for as long as a daemon that passes them on is down.
func (p *player) wentDown(d *site.Daemon) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if (d.Role == scenario.Master || d.Role == scenario.Syndic) && !p.down[d.Name] {
		p.down[d.Name] = true
		p.journal.Add(record.Entry{Excuse: &record.Excuse{}})
	}
}

// excuse starts a time in which returns may go missing.
func (p *player) excuse() (end func(context.Context) error) {
	p.journal.Add(record.Entry{Excuse: &record.Excuse{}})
	return func(ctx context.Context) error {
		// A job of that time may still be on its way to the record.
		err := p.site.CatchUp(ctx)
		p.journal.Add(record.Entry{Excuse: &record.Excuse{End: true}})
		return err
	}
}

func (p *player) excusing(ctx context.Context, work func() error) error {
	end := p.excuse()
	if err := work(); err != nil {
		return err
	}
	return end(ctx)
}
