package engine

import (
	"context"
	"math"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// AwaitReturns waits until every return that is due has been seen, or no more come.
func (p *Player) AwaitReturns(ctx context.Context) error { return p.awaitReturnsFrom(ctx, 0) }

// awaitReturnsFrom leaves out the jobs that were published before a position.
func (p *Player) awaitReturnsFrom(ctx context.Context, begin int) error {
	if p.Scenario.Needs.IgnoresReturns {
		return nil
	}
	return p.awaitLedger(ctx, record.Ledger{}, begin, math.MaxInt)
}

// awaitLedger waits for the returns of the jobs that were published between two positions.
func (p *Player) awaitLedger(ctx context.Context, ledger record.Ledger, begin, end int) error {
	wait := journal.Wait{Only: record.LedgerKinds, Patience: p.Scenario.Patience, Done: func() bool { return ledger.Outstanding() == 0 }}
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
	quiet, err := p.Journal.Await(ctx, wait)
	// Salt may still be retrying a return that an outage held up.
	if left := ledger.RetriesUntil() - p.Journal.Entries().Last().At; err == nil && quiet > 0 && left > time.Second {
		wait.From, wait.Patience = next, left
		_, err = p.Journal.Await(ctx, wait)
	}
	return err
}

// awaitOwedReturns waits for the returns that are needed whatever was broken meanwhile.
func (p *Player) awaitOwedReturns(ctx context.Context) error {
	for _, step := range p.Scenario.AllSteps() {
		if !p.Scenario.Needs.Step(step.Name).Returns {
			continue
		}
		begin, end := p.Span(step.Name)
		if err := p.awaitLedger(ctx, record.Ledger{Strict: true}, begin, end); err != nil {
			return err
		}
	}
	return p.awaitRunners(ctx)
}

// awaitRunners waits for the runners that steps have started without waiting, since they may yet fail.
func (p *Player) awaitRunners(ctx context.Context) error {
	running := map[string]bool{}
	for _, entry := range p.Journal.Entries().Of(record.Operations) {
		if step := p.Scenario.Step(entry.Operation.Step); step != nil && step.Call.IsAsync && !step.Call.TargetsMinions() {
			running[answer.JobID(entry.Operation.Result)] = true
		}
	}
	delete(running, "")
	if len(running) == 0 || p.Scenario.Needs.SumsOnly {
		return nil
	}
	_, err := p.Journal.Await(ctx, journal.Wait{
		Only: record.Events, Patience: p.Scenario.Patience, Done: func() bool { return len(running) == 0 },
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
