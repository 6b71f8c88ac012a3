package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// wait lasts until that many events have matched in all.
func (p *player) wait(ctx context.Context, s *playing, want, total int) error {
	from, ticks := s.begin, 0
	if s.done = 0; s.Wait.Since != "" {
		from, _ = p.span(s.Wait.Since)
	}
	bus := p.site.BusLabel(s.Node)
	awaited := func(event *record.Event) bool {
		return pattern.Glob(s.Wait.Event, event.Tag) && (s.Wait.Where == nil || slices.Contains(event.Matches, scenario.FilterOfStep(s.Name)))
	}
	quiet, err := p.journal.Await(ctx, journal.Wait{
		From: from, Only: record.Events, Patience: p.scenario.Patience,
		Observe: func(_ int, entry record.Entry) bool {
			switch {
			case entry.Event.Node != bus || entry.Event.IsMarker():
				return false
			case awaited(entry.Event):
				s.done, ticks = s.done+1, 0
			case s.Wait.Clock != "" && pattern.Glob(s.Wait.Clock, entry.Event.Tag):
				ticks++
			default:
				return false
			}
			return true
		},
		Done: func() bool {
			p.progress(s.Name, min(s.done, total), total)
			return s.done >= want || ticks >= s.Wait.Ticks
		},
	})
	if err == nil && s.done < want {
		stall := &record.Stall{Step: s.Name, Done: s.done, Want: total, Quiet: quiet}
		if quiet == 0 {
			stall.Ticks = ticks
		}
		p.stalled(ctx, stall, p.site.Daemons...)
	}
	return err
}

// stalled records a stall with what the daemons were waiting for.
func (p *player) stalled(ctx context.Context, stall *record.Stall, daemons ...*site.Daemon) {
	stall.Stacks = map[string]string{}
	for _, d := range daemons {
		if stacks, err := d.Host.Stacks(ctx, d.Name); err == nil && stacks != "" {
			stall.Stacks[d.Name] = stacks
		}
	}
	p.journal.Add(record.Entry{Stall: stall})
}

// awaitReturns waits until every return that is due has been seen, or no more come. Checks say which are missing.
func (p *player) awaitReturns(ctx context.Context) error {
	if _, waived := p.scenario.Waive[scenario.ReturnsComplete]; waived {
		return nil
	}
	return p.awaitLedger(ctx, record.Ledger{}, 0, math.MaxInt)
}

// awaitLedger waits for the returns of the jobs that were published between two positions.
func (p *player) awaitLedger(ctx context.Context, ledger record.Ledger, begin, end int) error {
	wait := journal.Wait{Only: record.LedgerKinds, Patience: p.scenario.Patience, Done: func() bool { return ledger.Outstanding() == 0 }}
	next := 0
	wait.Observe = func(position int, entry record.Entry) bool {
		next = position + 1
		if (position < begin || position > end) && (entry.Ack != nil || entry.Event != nil && entry.Event.IsPublish()) {
			return false
		}
		before := ledger.Outstanding()
		ledger.Add(entry)
		return ledger.Outstanding() < before
	}
	quiet, err := p.journal.Await(ctx, wait)
	// Salt may still be retrying a return that an outage held up.
	if left := ledger.RetriesUntil() - p.journal.Entries().Last().At; err == nil && quiet > 0 && left > time.Second {
		wait.From, wait.Patience = next, left
		_, err = p.journal.Await(ctx, wait)
	}
	return err
}

// awaitOwedReturns waits for the returns that a `returns` check asks for, which no fault excuses.
func (p *player) awaitOwedReturns(ctx context.Context) error {
	for _, c := range p.scenario.Checks {
		if c.Returns == nil {
			continue
		}
		begin, end := p.span(c.Returns.Step)
		if err := p.awaitLedger(ctx, record.Ledger{Strict: true}, begin, end); err != nil {
			return err
		}
	}
	return p.awaitRunners(ctx)
}

// awaitRunners waits for the runners that steps have started without waiting, since they may yet fail.
func (p *player) awaitRunners(ctx context.Context) error {
	running := map[string]bool{}
	for _, entry := range p.journal.Entries().Of(record.Operations) {
		if step := p.scenario.Step(entry.Operation.Step); step != nil && step.IsAsync() && !step.TargetsMinions() {
			running[answer.JobID(entry.Operation.Result)] = true
		}
	}
	delete(running, "")
	if len(running) == 0 || p.scenario.IsPlan() {
		return nil
	}
	_, err := p.journal.Await(ctx, journal.Wait{
		Only: record.Events, Patience: p.scenario.Patience, Done: func() bool { return len(running) == 0 },
		Observe: func(_ int, entry record.Entry) bool {
			ends := entry.Event.IsRunnerEnd() && running[entry.Event.JID]
			if ends {
				delete(running, entry.Event.JID)
			}
			return ends
		},
	})
	return err
}
