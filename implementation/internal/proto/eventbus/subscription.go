package eventbus

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

// ErrEvicted is wrapped by the error of a Subscription that fell too far behind.
var ErrEvicted = peer.ErrEvicted

// Source is a stream of events: a Subscription within the process or a Listener on a socket.
type Source interface {
	// Next waits for an event. After ctx has ended a call, later calls still work.
	Next(ctx context.Context) (Event, error)
	// NextPacked is Next without the decoding.
	NextPacked(ctx context.Context) (Packed, error)
	Close()
}

// Subscription receives events within the process. One goroutine reads it; any may close it.
type Subscription struct {
	bus    *Bus
	prefix string
	wake   chan struct{}

	mu       sync.Mutex
	queue    []Packed
	backlog  int
	progress time.Time
	err      error
}

// Subscribe returns the events, from now on, whose tags start with prefix. The caller must Close it.
func (b *Bus) Subscribe(prefix string) *Subscription {
	s := &Subscription{bus: b, prefix: prefix, wake: make(chan struct{}, 1)}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		s.end(net.ErrClosed)
	}
	b.subscriptions[s] = struct{}{}
	return s
}

// push returns an error only when this event evicts the subscription.
func (s *Subscription) push(event Packed) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return nil
	}
	defer s.signal()
	if len(s.queue) == 0 {
		s.progress = time.Now()
	} else if s.err = s.bus.config.Limits.Check(s.backlog, s.progress); s.err != nil {
		s.queue = nil
		return s.err
	}
	s.queue = append(s.queue, event)
	s.backlog += len(event.Tag) + len(event.Data)
	return nil
}

func (s *Subscription) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Subscription) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.signal()
}

// NextPacked waits for an event and leaves it undecoded. Its data is shared: do not modify it.
func (s *Subscription) NextPacked(ctx context.Context) (Packed, error) {
	for ctx.Err() == nil {
		s.mu.Lock()
		if len(s.queue) > 0 {
			event := s.queue[0]
			s.queue[0], s.queue = Packed{}, s.queue[1:]
			s.backlog, s.progress = s.backlog-len(event.Tag)-len(event.Data), time.Now()
			s.mu.Unlock()
			return event, nil
		}
		err := s.err
		s.mu.Unlock()
		if err != nil {
			return Packed{}, err
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
		}
	}
	return Packed{}, ctx.Err()
}

// Next waits for an event. The caller owns its data.
func (s *Subscription) Next(ctx context.Context) (Event, error) { return nextDecoded(ctx, s) }

// Close ends the subscription.
func (s *Subscription) Close() {
	s.bus.mu.Lock()
	delete(s.bus.subscriptions, s)
	s.bus.mu.Unlock()
	s.end(net.ErrClosed)
}

// nextDecoded skips events that do not decode, so that one bad sender cannot end every reader's stream.
func nextDecoded(ctx context.Context, source Source) (Event, error) {
	for {
		packed, err := source.NextPacked(ctx)
		if err != nil {
			return Event{}, err
		}
		event, err := packed.Unpack()
		if err == nil {
			return event, nil
		}
		slog.Warn("skipped a malformed event", "error", err)
	}
}
