package transport

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/value"
)

// Multiplexer sends requests over TCP as Salt's minion does: all on one connection, which outlives those that are
// given up. A Salt master therefore works through every one of them. It is safe for concurrent use.
type Multiplexer struct {
	endpoint Endpoint
	// dialling is a lock that can be given up on.
	dialling chan struct{}

	mu      sync.Mutex
	current *stream
	sent    uint64
	closed  bool
}

// stream is one connection, with the requests that wait on it by their ids.
type stream struct {
	link
	waiting map[string]chan []byte
	ended   chan struct{}
	err     error // why it ended
}

// NewMultiplexer returns one that connects on first use. The endpoint's kind must be TCP.
func NewMultiplexer(endpoint Endpoint) *Multiplexer {
	return &Multiplexer{endpoint: endpoint, dialling: make(chan struct{}, 1)}
}

// Request is as that of a Requester.
func (m *Multiplexer) Request(ctx context.Context, envelope any) (any, error) {
	s, err := m.connected(ctx)
	if err != nil {
		return nil, err
	}
	reply := make(chan []byte, 1)
	m.mu.Lock()
	m.sent++
	id, head := strconv.FormatUint(m.sent, 10), tcp.RequestHead(m.sent)
	s.waiting[id] = reply
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(s.waiting, id)
	}()
	message, err := m.endpoint.encode(true, head, envelope)
	if err != nil {
		return nil, err
	}
	if err := s.Send(message); err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, m.endpoint.Address, err)
	}
	select {
	case body := <-reply:
		return value.Unpack(body)
	case <-s.ended:
		if len(reply) > 0 {
			return value.Unpack(<-reply)
		}
		return nil, fmt.Errorf("lost the connection to the master at %s: %w", m.endpoint.Address, s.err)
	case <-ctx.Done():
		return nil, fmt.Errorf("no reply from the master at %s: %w", m.endpoint.Address, context.Cause(ctx))
	}
}

func (m *Multiplexer) connected(ctx context.Context) (*stream, error) {
	select {
	case m.dialling <- struct{}{}:
		defer func() { <-m.dialling }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, m.endpoint.Address, context.Cause(ctx))
	}
	m.mu.Lock()
	s, closed := m.current, m.closed
	m.mu.Unlock()
	if closed {
		return nil, ErrClosed
	} else if s != nil {
		return s, nil
	}
	l, err := m.endpoint.connect(ctx, zeromq.Req, "")
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		l.Close()
		return nil, ErrClosed
	}
	s = &stream{link: l, waiting: map[string]chan []byte{}, ended: make(chan struct{})}
	m.current = s
	s.pump(func() error { return m.readReply(s) }, func(err error) { m.end(s, err) })
	return s, nil
}

func (m *Multiplexer) readReply(s *stream) error {
	packed, body, err := s.readRouted()
	if err != nil {
		return err
	}
	unpacked, err := value.Unpack([]byte(packed))
	if err != nil {
		return fmt.Errorf("the head of a reply: %w", err)
	}
	head, _ := unpacked.(*value.Map)
	id := fmt.Sprint(head.At("mid"))
	m.mu.Lock()
	defer m.mu.Unlock()
	if reply := s.waiting[id]; reply != nil {
		reply <- body
		delete(s.waiting, id)
	}
	return nil
}

func (m *Multiplexer) end(s *stream, err error) {
	s.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current, s.err = nil, err
	close(s.ended)
}

// Close disconnects for good, and fails the requests under way.
func (m *Multiplexer) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed = true; m.current != nil {
		m.current.Close()
	}
}
