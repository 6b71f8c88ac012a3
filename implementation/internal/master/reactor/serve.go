package reactor

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
)

// Limits bound a serving reactor.
type Limits struct {
	// Backlog is how many events may wait, and how many functions may be waiting or running.
	Backlog int
	// BacklogBytes is how large the waiting events may be together, or else a single one.
	BacklogBytes int64
	// Running is how many runner and caller functions may run at once.
	Running int
}

// Serve reacts to a bus's events, in order, until ctx ends. It has subscribed
// by the time it returns, and its goroutines are in tasks. Whoever fires an
// event never waits for a reaction; past the limits, reactions are dropped and logged.
func (r *Reactor) Serve(ctx context.Context, tasks *sync.WaitGroup, bus *eventbus.Bus, actions Actions, limits Limits) {
	backlog := &queue{events: make(chan eventbus.Packed, limits.Backlog), limit: limits.BacklogBytes}
	events := bus.Subscribe("")
	tasks.Go(func() {
		defer close(backlog.events)
		for errors.Is(r.collect(ctx, events, backlog), eventbus.ErrEvicted) {
			events = bus.Subscribe("")
		}
	})
	detached := &background{
		Actions: actions, tasks: tasks,
		admitted: make(chan struct{}, limits.Backlog), running: make(chan struct{}, limits.Running),
	}
	tasks.Go(func() {
		for packed := range backlog.events {
			backlog.bytes.Add(-sizeOf(packed))
			if event, err := packed.Unpack(); err == nil && ctx.Err() == nil {
				r.React(ctx, event, detached)
			}
		}
	})
}

func (r *Reactor) collect(ctx context.Context, events eventbus.Source, backlog *queue) error {
	defer events.Close()
	for {
		event, err := events.NextPacked(ctx)
		if err != nil {
			return err
		}
		if r.Matches(event.Tag) && !backlog.offer(event) {
			slog.Error("Dropped an event, because the reactor is too far behind; see reactor_worker_hwm", "tag", event.Tag)
		}
	}
}

// queue holds the events that await their reactions. One goroutine offers them.
type queue struct {
	events chan eventbus.Packed
	bytes  atomic.Int64
	limit  int64
}

func sizeOf(event eventbus.Packed) int64 { return int64(len(event.Tag) + len(event.Data)) }

func (q *queue) offer(event eventbus.Packed) bool {
	if held := q.bytes.Load(); len(q.events) == cap(q.events) || held > 0 && held+sizeOf(event) > q.limit {
		return false
	}
	q.bytes.Add(sizeOf(event))
	q.events <- event
	return true
}

// background starts runner and caller functions without waiting for them: an
// orchestration may well wait for a later reaction.
type background struct {
	Actions
	tasks             *sync.WaitGroup
	admitted, running chan struct{}
}

func (b *background) Call(ctx context.Context, kind, name string, args function.Args) error {
	if kind == "wheel" {
		return b.Actions.Call(ctx, kind, name, args)
	}
	select {
	case b.admitted <- struct{}{}:
	default:
		return errors.New("reactor_worker_hwm functions are already waiting or running")
	}
	b.tasks.Go(func() {
		b.running <- struct{}{}
		defer func() { <-b.running; <-b.admitted }()
		if ctx.Err() != nil {
			return
		}
		if err := b.Actions.Call(ctx, kind, name, args); err != nil && ctx.Err() == nil {
			slog.Error("A reaction failed", "function", kind+"."+name, "error", err)
		}
	})
	return nil
}
