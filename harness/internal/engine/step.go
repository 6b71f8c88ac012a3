package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

const stalledListeners = "stalled-listeners"

// playing is a step under way.
type playing struct {
	*scenario.Step
	// begin is the position of the step's first entry, and done the number of its operations that are over.
	begin, done int
	faulted     bool
}

func (p *player) step(ctx context.Context, step *scenario.Step) error {
	p.progress(step.Name, 0, 0)
	s := &playing{Step: step, begin: len(p.journal.Entries())}
	p.journal.Add(record.Entry{Step: &record.Step{Name: step.Name}})
	err := p.countingConnects(ctx, s, func() error {
		if err := p.beginFaults(ctx, s); err != nil {
			return err
		}
		err := p.act(ctx, s)
		return errors.Join(err, p.endFaults(context.WithoutCancel(ctx), s))
	})
	if err != nil {
		return fmt.Errorf("step %s: %w", step.Name, err)
	}
	p.journal.Add(record.Entry{Step: &record.Step{Name: step.Name, End: true, Done: s.done}})
	return nil
}

func (p *player) act(ctx context.Context, s *playing) error {
	switch {
	case s.Parallel != nil:
		group, ctx := errgroup.WithContext(ctx)
		for i := range *s.Parallel {
			group.Go(func() error { return p.step(ctx, &(*s.Parallel)[i]) })
		}
		return group.Wait()
	case s.Flood != nil:
		return p.inBatches(ctx, s, s.Flood.Returns, p.flood)
	case s.Load != nil:
		return p.load(ctx, s)
	case s.Wait != nil:
		return p.wait(ctx, s)
	case s.Stop != nil:
		if err := p.awaitReturns(ctx); err != nil {
			return err
		}
		return p.site.Stop(ctx, p.site.Daemon(*s.Stop))
	case s.Write != nil:
		return p.site.Write(ctx, *s.Write)
	case s.Idle != nil:
		select {
		case <-time.After(*s.Idle):
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	case s.LookUp != nil:
		return p.lookUp(ctx, s)
	case s.Repeat != nil:
		return p.inBatches(ctx, s, *s.Repeat, p.repeat)
	}
	return p.repeat(ctx, s, 1, 1)
}

// inBatches does a step's work. If a check counts descriptors over it, the work is done in two halves between
// marks: a leak grows in both, where a pool that fills up grows in the first only.
func (p *player) inBatches(ctx context.Context, s *playing, total int, work func(ctx context.Context, s *playing, until, total int) error) error {
	if !p.judgedBy(s, func(c scenario.Check) bool { return c.NoFDLeak != nil }) {
		return work(ctx, s, total, total)
	}
	for _, until := range []int{0, total / 2, total} {
		if until > s.done {
			if err := work(ctx, s, until, total); err != nil || s.done < until {
				return err
			}
		}
		if err := p.settle(ctx, record.Sample{Purpose: record.Mark, Step: s.Name, Done: s.done}); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) judgedBy(s *playing, kind func(scenario.Check) bool) bool {
	return slices.ContainsFunc(p.scenario.Checks, func(c scenario.Check) bool { return c.Step() == s.Name && kind(c) })
}

func (p *player) countingConnects(ctx context.Context, s *playing, work func() error) error {
	if !p.judgedBy(s, func(c scenario.Check) bool { return c.FewConnects != nil }) {
		return work()
	}
	master, id := p.site.Master(), "tap "+s.Name
	if err := master.Host.Tap(ctx, agent.Interference{ID: id, SockDir: master.SockDir()}); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	count, err := master.Host.Undo(ctx, id)
	if err == nil {
		p.journal.Add(record.Entry{Connects: &record.Connects{Step: s.Name, Count: count}})
	}
	return err
}

func (p *player) beginFaults(ctx context.Context, s *playing) error {
	if s.Faults.StalledListeners == 0 {
		return nil
	}
	master := p.site.Master()
	err := master.Host.Stall(ctx, agent.Interference{ID: s.Name, SockDir: master.SockDir(), Listeners: s.Faults.StalledListeners})
	if s.faulted = err == nil; s.faulted {
		p.journal.Add(record.Entry{Fault: &record.Fault{Step: s.Name, Kind: stalledListeners}})
	}
	return err
}

func (p *player) endFaults(ctx context.Context, s *playing) error {
	if !s.faulted {
		return nil
	}
	s.faulted = false
	reached, err := p.site.Master().Host.Undo(ctx, s.Name)
	p.journal.Add(record.Entry{Fault: &record.Fault{Step: s.Name, Kind: stalledListeners, End: true, Fired: reached > 0}})
	return err
}

// span returns the positions between which an earlier step ran.
func (p *player) span(name string) (begin, end int) {
	entries := p.journal.Entries()
	begin, end = len(entries), len(entries)
	for i, entry := range entries {
		if step := entry.Step; step != nil && step.Name == name && step.End {
			end = i
		} else if step != nil && step.Name == name {
			begin = i
		}
	}
	return begin, end
}
