package engine

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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
