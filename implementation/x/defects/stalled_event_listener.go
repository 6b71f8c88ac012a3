package defects

import (
	"context"
	"math"
	"net"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func stalledEventListener() Defect {
	return Defect{
		Name:    "stalled-event-listener-grows-master",
		Summary: "a listener's queue of events has no limit, so the master keeps all that one has not read",
		Parts: func() saltgo.Parts {
			return saltgo.Parts{Master: master.Parts{
				FanOut: func(context.Context) eventbus.FanOut {
					return &unboundedFanOut{listeners: map[net.Conn]*peer.Outbox{}}
				},
			}}
		},
	}
}

// unboundedFanOut delays nobody and evicts nobody, like the write buffer of a Tornado stream.
type unboundedFanOut struct {
	mu        sync.Mutex
	listeners map[net.Conn]*peer.Outbox
}

func (f *unboundedFanOut) Add(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners[listener] = peer.NewBatchingOutbox(listener, peer.Limits{Bytes: math.MaxInt})
}

func (f *unboundedFanOut) Remove(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.listeners, listener)
}

func (f *unboundedFanOut) Send(frame []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, outbox := range f.listeners {
		_ = outbox.Send(frame) // the bus removes a listener that has gone
	}
}
