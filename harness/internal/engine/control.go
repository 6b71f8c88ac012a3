package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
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
		return p.move(ctx, p.site.Daemon(*s.Move))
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
	if err := p.wentDown(ctx, d, true); err != nil {
		return err
	}
	return p.site.Stop(ctx, d)
}

func (p *player) kill(ctx context.Context, d *site.Daemon) error {
	if err := p.wentDown(ctx, d, false); err != nil {
		return err
	}
	return p.site.Kill(ctx, d)
}

func (p *player) bringUp(ctx context.Context, d *site.Daemon) error {
	if err := p.site.StartDaemon(ctx, d); err != nil {
		return err
	}
	return p.cameBack(ctx, d)
}

// move ends the jobs under way, since Salt sends their returns to the old address.
func (p *player) move(ctx context.Context, master *site.Daemon) error {
	byName := func(node, to string) bool { return to == master.Name && p.scenario.Nodes[node].ByName }
	end, err := p.excuse(ctx, p.onLinks(record.Ends, byName)...)
	if err == nil {
		err = p.site.Move(ctx, master)
	}
	return errors.Join(err, end(ctx))
}
