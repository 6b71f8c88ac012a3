package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Playing is a step under way.
type Playing struct {
	*scenario.Step
	// Begin is the position of the step's first entry, and Done the number of its operations that are over.
	Begin, Done int

	needs  scenario.StepNeeds
	outage *outage
}

// Play plays a step, with its faults and with the measurements that are needed around it.
func (p *Player) Play(ctx context.Context, step *scenario.Step) error {
	if err := p.play(ctx, &Playing{Step: step, needs: p.Scenario.Needs.Step(step.Name)}); err != nil {
		return fmt.Errorf("step %s: %w", step.Name, err)
	}
	return nil
}

func (p *Player) play(ctx context.Context, s *Playing) error {
	if err := errors.Join(Pause(ctx, s.After), p.fill(s), p.prepare(ctx, s)); err != nil {
		return err
	}
	p.Progress(s.Name, 0, 0)
	s.Begin = p.Journal.Entries().End()
	p.Journal.Add(record.Entry{Step: &record.Step{Name: s.Name, Exact: s.needs.ExactBounds}})
	err := p.countingConnects(ctx, s, func() error {
		return p.underFaults(ctx, s, func() error { return s.Action.(Action).Play(ctx, p, s) })
	})
	if err == nil {
		err = errors.Join(p.keep(s), p.conclude(ctx, s))
	}
	if err == nil {
		p.Journal.Add(record.Entry{Step: &record.Step{Name: s.Name, End: true, Done: s.Done, Exact: s.needs.ExactBounds}})
	}
	return err
}

// prepare takes the measurements that are needed from before the step.
func (p *Player) prepare(ctx context.Context, s *Playing) (err error) {
	if s.needs.Before {
		err = p.settle(ctx, record.Sample{Purpose: record.Before, Step: s.Name})
	}
	if err == nil && s.needs.ExactBounds {
		err = p.Site.CatchUp(ctx)
	}
	if err == nil && s.Exits != "" {
		err = p.Site.Daemon(s.Exits).Host.Expect(ctx, s.Exits)
	}
	return err
}

// conclude waits for what the step has set going, and takes the measurements that are needed from after it.
func (p *Player) conclude(ctx context.Context, s *Playing) (err error) {
	if s.Exits != "" {
		d := p.Site.Daemon(s.Exits)
		err = errors.Join(p.Site.AwaitEnd(ctx, d), p.wentDown(ctx, d, true))
	}
	if err == nil && s.needs.ExactBounds {
		err = p.Site.CatchUp(ctx)
	}
	if err == nil && s.needs.After {
		err = p.settle(ctx, record.Sample{Purpose: record.After, Step: s.Name})
	}
	return err
}

// Pause waits, and gives the cause if ctx has ended.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// InHalves has work bring the step's Done up to total. If growth is measured over the step, that happens in two halves
// between marks: a leak grows in both, where a pool that fills up grows in the first only.
func (p *Player) InHalves(ctx context.Context, s *Playing, total int, work func(until int) error) error {
	if !s.needs.Marks {
		return work(total)
	}
	for _, until := range []int{0, total / 2, total} {
		if until > s.Done {
			if err := work(until); err != nil || s.Done < until {
				return err
			}
		}
		if err := p.settle(ctx, record.Sample{Purpose: record.Mark, Step: s.Name, Done: s.Done}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) countingConnects(ctx context.Context, s *Playing, work func() error) error {
	if !s.needs.Connects {
		return work()
	}
	master, id := p.Site.Daemon(s.Node), "tap "+s.Name
	if err := master.Host.Tap(ctx, agent.Interference{ID: id, SockDir: master.SockDir()}); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	count, err := master.Host.Undo(ctx, id)
	if err == nil {
		p.Journal.Add(record.Entry{Connects: &record.Connects{Step: s.Name, Count: count}})
	}
	return err
}

// Span returns the positions between which an earlier step last ran.
func (p *Player) Span(name string) (begin, end int) {
	entries := p.Journal.Entries()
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
