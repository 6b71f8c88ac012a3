package engine

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Command runs a step's command once. The engine fills in the operation's step and its time.
type Command func(ctx context.Context, p *Player, s *Playing) (*record.Operation, error)

// RunCommand plays a command as often as its step says, and records the results.
func (p *Player) RunCommand(ctx context.Context, s *Playing, command Command) error {
	if s.Until != nil {
		return p.until(ctx, s, command)
	}
	return p.Repeat(ctx, s, func(ctx context.Context) error {
		op, err := p.Try(ctx, s, command)
		if err == nil {
			p.Journal.Add(record.Entry{Operation: op})
		}
		return err
	})
}

// Try runs a command once, and does not record it.
func (p *Player) Try(ctx context.Context, s *Playing, command Command) (*record.Operation, error) {
	start, from := time.Now(), p.Journal.Entries().End()
	op, err := command(ctx, p, s)
	if err != nil {
		return nil, err
	}
	op.Step, op.Took = s.Name, time.Since(start)
	if s.Call.AnswersByMinion() {
		err = p.listSilent(ctx, s, op, from)
	}
	return op, err
}

// Repeat does something as often as the step says, and at its pace.
func (p *Player) Repeat(ctx context.Context, s *Playing, once func(context.Context) error) error {
	if s.Repeat == nil {
		return p.repeat(ctx, s, 1, 1, once)
	}
	return p.InHalves(ctx, s, *s.Repeat, func(until int) error { return p.repeat(ctx, s, until, *s.Repeat, once) })
}

func (p *Player) repeat(ctx context.Context, s *Playing, until, total int, once func(context.Context) error) error {
	group, running := errgroup.WithContext(ctx)
	slots := make(chan struct{}, s.Concurrency)
	var counting sync.Mutex
	var next time.Time
	for range until - s.Done {
		slots <- struct{}{}
		if Pause(running, time.Until(next)) != nil {
			break
		}
		next = time.Now().Add(s.Every)
		group.Go(func() error {
			defer func() { <-slots }()
			if err := once(running); err != nil {
				return err
			}
			counting.Lock()
			defer counting.Unlock()
			s.Done++
			if total > 1 {
				p.Progress(s.Name, s.Done, total)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}
