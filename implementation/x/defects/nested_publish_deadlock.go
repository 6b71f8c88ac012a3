package defects

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func nestedPublishDeadlock() Defect {
	return Defect{
		Name:    "nested-publish-deadlock",
		Summary: "workers run reactions themselves, and a reaction's publish waits for the very worker that made it",
		Parts: func() saltgo.Parts {
			inline := &inlineReactions{}
			return saltgo.Parts{Master: master.Parts{
				Dispatcher: func(ctx context.Context, services master.Services) master.Dispatcher {
					inline.workers = newWorkerPool(ctx, services)
					return inline.workers
				},
				Events: func(_ context.Context, services master.Services) master.EventSink {
					inline.bus = services.Bus
					return inline
				},
				Reactions: func(_ context.Context, rules *reactor.Reactor, actions reactor.Actions) {
					inline.rules, inline.Actions = rules, actions
				},
			}}
		},
	}
}

// inlineReactions reacts to an event on the worker that fires it.
type inlineReactions struct {
	reactor.Actions
	rules   *reactor.Reactor // nil if none is configured
	bus     *eventbus.Bus
	workers master.Dispatcher
}

func (r *inlineReactions) Fire(ctx context.Context, tag string, data *value.Map) error {
	err := r.bus.Fire(tag, data)
	if r.rules != nil && r.rules.Matches(tag) {
		r.rules.React(ctx, eventbus.Event{Tag: tag, Data: data}, r)
	}
	return err
}

// Publish makes a request of the workers, as any client does, and waits for the answer.
func (r *inlineReactions) Publish(ctx context.Context, job *value.Map) error {
	answer := make(chan error, 1)
	r.workers.Dispatch(func() { answer <- r.Actions.Publish(ctx, job) })
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
