package defects

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func runnerCallsClient() Defect {
	return Defect{
		Name:     "runner-calls-client",
		Summary:  "Caller signs in by running the current event loop, which inside a runner is running already",
		Analogue: true,
		Parts:    func() saltgo.Parts { return saltgo.Parts{Pyhost: pyhost.Parts{Scheduler: loopScheduler{}}} },
	}
}

// loopScheduler imitates Salt PR 34456. Goroutines have no event loop to
// re-enter, so this gives runners one, as Tornado does, and has Caller's
// constructor borrow the current loop where it needs one of its own.
type loopScheduler struct{}

func (loopScheduler) RunCall(ctx context.Context, kind pyhost.Kind, call pyhost.Task) error {
	if kind != pyhost.Runners {
		return call(ctx)
	}
	return newEventLoop().runUntilDone(ctx, call)
}

func (loopScheduler) RunSignIn(ctx context.Context, signIn pyhost.Task) error {
	return currentEventLoop(ctx).runUntilDone(ctx, signIn)
}

// eventLoop runs callbacks one at a time on the goroutine that drives it.
type eventLoop struct {
	callbacks chan func()
	running   atomic.Bool
}

type currentLoopKey struct{}

func newEventLoop() *eventLoop { return &eventLoop{callbacks: make(chan func(), 1)} }

func currentEventLoop(ctx context.Context) *eventLoop {
	if loop, ok := ctx.Value(currentLoopKey{}).(*eventLoop); ok {
		return loop
	}
	return newEventLoop()
}

// runUntilDone drives the loop until task has finished. It refuses re-entry: the
// one thread is inside a callback, so nothing would ever run the new one.
func (l *eventLoop) runUntilDone(ctx context.Context, task pyhost.Task) (err error) {
	if l.running.Swap(true) {
		return errors.New("IOLoop is already running")
	}
	defer l.running.Store(false)
	done := false
	l.callbacks <- func() { err, done = task(context.WithValue(ctx, currentLoopKey{}, l)), true }
	for !done {
		(<-l.callbacks)()
	}
	return err
}
