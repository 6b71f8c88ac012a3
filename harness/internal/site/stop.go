package site

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Running reports whether a daemon has been started and not told to end.
func (s *Site) Running(d *Daemon) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return d.running
}

func (s *Site) setRunning(d *Daemon, running bool) (was bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, d.running = d.running, running
	return was
}

// Stop sends a daemon SIGTERM and records the outcome, unless it has been stopped already.
func (s *Site) Stop(ctx context.Context, d *Daemon) error { return s.stop(ctx, d, false) }

// AwaitEnd is Stop for a daemon that something else has told to end.
func (s *Site) AwaitEnd(ctx context.Context, d *Daemon) error { return s.stop(ctx, d, true) }

func (s *Site) stop(ctx context.Context, d *Daemon, told bool) error {
	if !s.setRunning(d, false) {
		return nil
	}
	stop, err := d.Host.Stop(ctx, agent.Stopping{Node: d.Name, Patience: s.spec.Scenario.Patience, Told: told})
	if err != nil {
		return err
	}
	err = s.awaitExit(ctx, d)
	s.spec.Journal.Add(record.Entry{Stop: &stop})
	return err
}

// Kill ends all of a daemon's processes with SIGKILL.
func (s *Site) Kill(ctx context.Context, d *Daemon) error {
	if !s.setRunning(d, false) {
		return fmt.Errorf("%s is not running", d.Name)
	}
	if err := d.Host.Kill(ctx, d.Name); err != nil {
		return err
	}
	return s.awaitExit(ctx, d)
}

// awaitExit waits for the entry, which comes by another way, since the checks need it before the record goes on.
func (s *Site) awaitExit(ctx context.Context, d *Daemon) error {
	exited := false
	_, err := s.spec.Journal.Await(ctx, journal.Wait{
		Only: record.Others, Patience: startPatience,
		Observe: func(_ int, entry record.Entry) bool {
			if entry.Start != nil && entry.Start.Node == d.Name || entry.Exit != nil && entry.Exit.Node == d.Name {
				exited = entry.Exit != nil
			}
			return false
		},
		Done: func() bool { return exited },
	})
	return err
}
