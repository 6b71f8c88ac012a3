package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// playing is a step under way.
type playing struct {
	*scenario.Step
	// begin is the position of the step's first entry, and done the number of its operations that are over.
	begin, done int
	// faulted is set while faults are in force, and mends end them.
	faulted bool
	mends   []func(context.Context) error
}

func (p *player) step(ctx context.Context, step *scenario.Step) error {
	if err := p.stepThrough(ctx, &playing{Step: step}); err != nil {
		return fmt.Errorf("step %s: %w", step.Name, err)
	}
	return nil
}

func (p *player) stepThrough(ctx context.Context, s *playing) error {
	if err := errors.Join(pause(ctx, s.After), p.prepare(ctx, s)); err != nil {
		return err
	}
	p.progress(s.Name, 0, 0)
	s.begin = p.journal.Entries().End()
	p.journal.Add(record.Entry{Step: &record.Step{Name: s.Name, Exact: p.countsEvents(s)}})
	err := p.countingConnects(ctx, s, func() error {
		err := p.beginFaults(ctx, s)
		if err == nil {
			err = p.act(ctx, s)
		}
		return errors.Join(err, p.endFaults(ctx, s))
	})
	if err == nil {
		err = p.conclude(ctx, s)
	}
	if err == nil {
		p.journal.Add(record.Entry{Step: &record.Step{Name: s.Name, End: true, Done: s.done, Exact: p.countsEvents(s)}})
	}
	return err
}

// countsEvents reports whether it matters on which side of the step's bounds an event is recorded.
func (p *player) countsEvents(s *playing) bool {
	return s.MayFail || s.Until != nil ||
		p.judgedBy(s, func(c scenario.Check) bool { return c.Events != nil || c.Returns != nil || c.CanDescribeFailure() }) ||
		slices.ContainsFunc(p.scenario.AllSteps(), func(other *scenario.Step) bool { return other.LookUp != nil && *other.LookUp == s.Name })
}

// prepare takes the measurements that checks need from before the step.
func (p *player) prepare(ctx context.Context, s *playing) (err error) {
	if slices.ContainsFunc(p.scenario.Checks, func(c scenario.Check) bool { return c.NoResidue != nil && c.NoResidue.Since == s.Name }) {
		err = p.settle(ctx, record.Sample{Purpose: record.Before, Step: s.Name})
	}
	if err == nil && p.countsEvents(s) {
		err = p.site.CatchUp(ctx)
	}
	if err == nil && s.Exits != "" {
		err = p.site.Daemon(s.Exits).Host.Expect(ctx, s.Exits)
	}
	return err
}

// conclude waits for what the step has set going, and takes the measurements that checks need from after it.
func (p *player) conclude(ctx context.Context, s *playing) (err error) {
	if s.Exits != "" {
		d := p.site.Daemon(s.Exits)
		err = errors.Join(p.site.AwaitEnd(ctx, d), p.wentDown(ctx, d, true))
	}
	if err == nil && p.countsEvents(s) {
		err = p.site.CatchUp(ctx)
	}
	if err == nil && p.judgedBy(s, func(c scenario.Check) bool { return c.NoResidue != nil }) {
		err = p.settle(ctx, record.Sample{Purpose: record.After, Step: s.Name})
	}
	return err
}

func (p *player) act(ctx context.Context, s *playing) error {
	switch {
	case s.Flood != nil:
		return p.inBatches(ctx, s, s.Flood.Returns, p.flood)
	case s.Load != nil:
		return p.load(ctx, s)
	case s.Wait != nil:
		return p.inBatches(ctx, s, *s.Wait.Count, p.wait)
	case s.Write != nil:
		return p.site.Write(ctx, *s.Write)
	case s.Idle != nil:
		return p.inBatches(ctx, s, 2, p.idle)
	case s.LookUp != nil:
		return p.lookUp(ctx, s)
	case s.Until != nil:
		return p.until(ctx, s)
	case s.Repeat != nil:
		return p.inBatches(ctx, s, *s.Repeat, p.repeat)
	case s.IsCommand() || s.Inner() != nil:
		return p.repeat(ctx, s, 1, 1)
	}
	return p.control(ctx, s)
}

// idle counts halves of the step's time as its operations.
func (p *player) idle(ctx context.Context, s *playing, until, total int) error {
	part := *s.Idle / time.Duration(total) * time.Duration(until-s.done)
	s.done = until
	return pause(ctx, part)
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// inBatches does a step's work. If a check measures growth over it, the work is done in two halves between
// marks: a leak grows in both, where a pool that fills up grows in the first only.
func (p *player) inBatches(ctx context.Context, s *playing, total int, work func(ctx context.Context, s *playing, until, total int) error) error {
	if !p.judgedBy(s, func(c scenario.Check) bool { return c.NoFDLeak != nil || c.NoGrowth != nil }) {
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
	master, id := p.site.Daemon(s.Node), "tap "+s.Name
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

// span returns the positions between which an earlier step last ran.
func (p *player) span(name string) (begin, end int) {
	entries := p.journal.Entries()
	begin, end = entries.End(), entries.End()
	for i, entry := range entries.Of(record.Steps) {
		if step := entry.Step; step.Name == name && step.End {
			end = i
		} else if step.Name == name {
			begin = i
		}
	}
	return begin, end
}
