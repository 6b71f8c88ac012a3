package engine

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/pattern"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// repeat runs a command or a group until it has run that many times in all.
func (p *player) repeat(ctx context.Context, s *playing, until, total int) error {
	group, running := errgroup.WithContext(ctx)
	slots := make(chan struct{}, s.Concurrency)
	var counting sync.Mutex
	var next time.Time
	for range until - s.done {
		if slots <- struct{}{}; pause(running, time.Until(next)) != nil {
			break
		}
		next = time.Now().Add(s.Every)
		group.Go(func() error {
			defer func() { <-slots }()
			if err := p.once(running, s); err != nil {
				return err
			}
			counting.Lock()
			defer counting.Unlock()
			if s.done++; total > 1 {
				p.progress(s.Name, s.done, total)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (p *player) once(ctx context.Context, s *playing) error {
	switch inner := s.Inner(); {
	case s.Steps != nil:
		for i := range inner {
			if err := p.step(ctx, &inner[i]); err != nil {
				return err
			}
		}
		return nil
	case s.Parallel != nil:
		group, ctx := errgroup.WithContext(ctx)
		for i := range inner {
			group.Go(func() error { return p.step(ctx, &inner[i]) })
		}
		return group.Wait()
	}
	op, err := p.command(ctx, s)
	if err == nil {
		p.journal.Add(record.Entry{Operation: op})
	}
	return err
}

// until repeats a command until its result matches, and records only the last.
func (p *player) until(ctx context.Context, s *playing) error {
	end := p.excuse()
	for {
		start, from := time.Now(), p.journal.Entries().End()
		op, err := p.command(ctx, s)
		if err == nil && s.Salt != nil && !s.Salt.Async {
			err = p.listSilent(ctx, s, op, from)
		}
		if err != nil {
			return err
		}
		if s.done++; s.done == *s.Repeat || pattern.Match(s.Until.JSON(), op.Result) {
			p.journal.Add(record.Entry{Operation: op})
			return end(ctx)
		}
		if err := pause(ctx, s.Every-time.Since(start)); err != nil {
			return err
		}
	}
}

// listSilent adds the minions that `salt --static` leaves out for not answering, or one answer would do for '*'.
func (p *player) listSilent(ctx context.Context, s *playing, op *record.Operation, from int) error {
	var answers map[string]json.RawMessage
	if json.Unmarshal(op.Result, &answers) != nil || answers == nil {
		return nil
	}
	if err := p.site.CatchUp(ctx); err != nil {
		return err
	}
	for _, entry := range p.journal.Entries().From(from).Of(record.Events) {
		if e := entry.Event; e.IsPublish() && e.Function == s.Salt.Function && e.Node == p.site.BusLabel(s.Node) {
			for _, id := range e.Expected {
				if answers[id] == nil && p.scenario.Nodes[id].Role != scenario.Syndic {
					answers[id] = json.RawMessage(`"Minion did not return"`)
				}
			}
		}
	}
	op.Result, _ = json.Marshal(answers) // They were JSON already.
	return nil
}
