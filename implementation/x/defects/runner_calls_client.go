package defects

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func runnerCallsClient() Defect {
	return Defect{
		Name:     "runner-calls-client",
		Summary:  "a Caller signs in by running its process's event loop, which in the master is running already",
		Analogue: true,
		Parts: func() saltgo.Parts {
			loop := &eventLoop{callbacks: make(chan func(), workerQueue)}
			return saltgo.Parts{Master: master.Parts{Dispatcher: loop.serveRequests, NewCaller: loop.newCaller}}
		},
	}
}

// eventLoop imitates Salt PR 34456. Goroutines have no event loop to re-enter, so this gives the master one, as
// Tornado gives each of Salt's workers. A Caller borrows that loop where it needs one of its own.
type eventLoop struct {
	callbacks chan func()
	running   atomic.Bool
}

func (l *eventLoop) Dispatch(callback func()) { l.callbacks <- callback }

// start claims the loop for one goroutine. It refuses re-entry, as Tornado's loop does.
func (l *eventLoop) start() error {
	if l.running.Swap(true) {
		return errors.New("IOLoop is already running")
	}
	return nil
}

// serveRequests runs the loop for as long as the master serves, with each request as a callback.
func (l *eventLoop) serveRequests(ctx context.Context, services master.Services) master.Dispatcher {
	_ = l.start() // nothing has run yet
	services.Go(func() {
		for {
			select {
			case callback := <-l.callbacks:
				callback()
			case <-ctx.Done():
				return
			}
		}
	})
	return l
}

// newCaller runs the loop until the sign-in is done.
func (l *eventLoop) newCaller(ctx context.Context, cfg *config.Minion) (pyhost.Caller, error) {
	if err := l.start(); err != nil {
		return nil, err
	}
	defer l.running.Store(false)
	return minion.NewPythonCaller(ctx, cfg)
}
