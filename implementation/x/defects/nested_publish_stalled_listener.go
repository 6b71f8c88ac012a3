package defects

import (
	"context"
	"net"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func nestedPublishStalledListener() Defect {
	return Defect{
		Name:    "nested-publish-stalled-listener",
		Summary: "events are written to each listener with no deadline, so one that stops reading parks every worker",
		Parts: func() saltgo.Parts {
			return saltgo.Parts{Master: master.Parts{
				Dispatcher: newWorkerPool,
				Events: func(ctx context.Context, services master.Services) master.EventSink {
					return &sharedConnection{socket: pullSocketOf(services), life: ctx}
				},
				FanOut: func(ctx context.Context) eventbus.FanOut {
					return &blockingFanOut{life: ctx, listeners: map[net.Conn]func() bool{}}
				},
			}}
		},
	}
}

// pullSocket is the path by which Salt's workers hand events to the event publisher.
type pullSocket string

func pullSocketOf(services master.Services) pullSocket {
	return pullSocket(eventbus.MasterAddress(services.Config.SockDir).Pull)
}

func (s pullSocket) dial() (net.Conn, error) { return net.Dial("unix", string(s)) }

func writeEvent(conn net.Conn, tag string, data *value.Map) error {
	frame, err := eventbus.Encode(tag, data)
	if err == nil {
		_, err = conn.Write(frame)
	}
	return err
}

// sharedConnection has the workers write each event to the pull socket before they reply.
type sharedConnection struct {
	socket pullSocket
	life   context.Context

	mu   sync.Mutex
	conn net.Conn
}

func (s *sharedConnection) Fire(_ context.Context, tag string, data *value.Map) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		conn, err := s.socket.dial()
		if err != nil {
			return err
		}
		s.conn = conn
		context.AfterFunc(s.life, func() { conn.Close() })
	}
	return writeEvent(s.conn, tag, data)
}

// blockingFanOut writes to the listeners on the goroutine that reads the pull
// socket, so the kernel's buffers pass one listener's stall back to the workers.
type blockingFanOut struct {
	life context.Context

	mu        sync.Mutex
	listeners map[net.Conn]func() bool
}

func (f *blockingFanOut) Add(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners[listener] = context.AfterFunc(f.life, func() { listener.Close() })
}

func (f *blockingFanOut) Remove(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners[listener]()
	delete(f.listeners, listener)
}

func (f *blockingFanOut) Send(frame []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for listener := range f.listeners {
		_, _ = listener.Write(frame) // the bus removes a listener that has gone
	}
}
