package pyhost

import (
	"context"
	"errors"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// busArgs are the options that locate an event bus.
type busArgs struct {
	Node     string `arg:"node"`
	SockDir  string `arg:"sock_dir"`
	ID       string `arg:"id"`
	HashType string `arg:"hash_type"`
	// The ports are set under ipc_mode: tcp.
	PubPort  int `arg:"pub_port"`
	PullPort int `arg:"pull_port"`
}

func (a busArgs) address() (eventbus.Address, error) {
	switch {
	case a.PubPort != 0:
		return eventbus.TCPAddress(a.PubPort, a.PullPort), nil
	case a.Node == "master":
		return eventbus.MasterAddress(a.SockDir), nil
	}
	return eventbus.MinionAddress(a.SockDir, a.ID, a.HashType)
}

type fireArgs struct {
	busArgs
	Tag  string     `arg:"tag,required"`
	Data *value.Map `arg:"data"`
}

type waitArgs struct {
	handleArgs
	// Wait is unlimited when zero.
	Wait time.Duration `arg:"wait"`
}

func eventServices() []*service {
	return []*service{
		function.New("event.fire", "Fire an event.", func(ctx context.Context, _ *request, a fireArgs) (bool, error) {
			address, err := a.address()
			if err != nil {
				return false, err
			}
			return true, eventbus.Fire(ctx, address, a.Tag, a.Data)
		}),
		function.New("event.listen", "Connect to a bus.", func(ctx context.Context, r *request, a busArgs) (int64, error) {
			address, err := a.address()
			if err != nil {
				return 0, err
			}
			listener, err := eventbus.Dial(ctx, address, "")
			if err != nil {
				return 0, err
			}
			return r.child.handles.add(listener)
		}),
		function.New("event.next", "Wait for an event, or return None.", nextEvent),
	}
}

func nextEvent(ctx context.Context, r *request, a waitArgs) (any, error) {
	listener, err := lookup[*eventbus.Listener](&r.child.handles, a.Handle)
	if err != nil {
		return nil, err
	}
	waiting := ctx
	if a.Wait > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, a.Wait)
		defer cancel()
	}
	event, err := listener.Next(waiting)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, nil
	}
	return value.NewMap("tag", event.Tag, "data", event.Data), err
}
