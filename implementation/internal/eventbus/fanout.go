package eventbus

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/transport/peer"
)

// DefaultLimits lets a listener that keeps reading fall 512 MiB behind, which
// is 10,000 returns of 50 KB, while one that has stopped costs little. Queues
// share their frames, so this also bounds all listeners together.
var DefaultLimits = peer.Limits{Bytes: 512 << 20, StalledBytes: 8 << 20, StalledFor: 15 * time.Second}

// FanOut copies events to the connections of the pub socket. Its methods are called concurrently.
type FanOut interface {
	// Add starts delivery to a listener, and Remove ends it. The bus closes the connection.
	Add(listener net.Conn)
	Remove(listener net.Conn)
	// Send delivers a frame, which it must not modify, to every listener.
	Send(frame []byte)
}

// queuedFanOut gives each listener a bounded queue, so that none can delay whoever fires.
type queuedFanOut struct {
	limits    peer.Limits
	log       *slog.Logger
	evictions *atomic.Int64

	mu        sync.Mutex
	listeners map[net.Conn]*peer.Outbox
}

func (f *queuedFanOut) Add(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners[listener] = peer.NewBatchingOutbox(listener, f.limits)
}

func (f *queuedFanOut) Remove(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.listeners, listener)
}

func (f *queuedFanOut) Send(frame []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, outbox := range f.listeners {
		if err := outbox.Send(frame); errors.Is(err, peer.ErrEvicted) {
			f.evictions.Add(1)
			f.log.Warn("disconnected a slow event listener", "error", err)
		}
	}
}

func (f *queuedFanOut) backlog() (most int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, outbox := range f.listeners {
		most = max(most, outbox.Backlog())
	}
	return most
}
