package eventbus

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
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

// A small ipc_write_buffer can fill before a healthy listener is next scheduled. So whoever
// fires waits for room, for catchUpTime at most. A listener earns that time back at a tenth of the clock's rate.
const (
	catchUpTime = 2 * time.Second
	catchUpRate = 10
)

// queuedFanOut gives each listener a bounded queue, so that none can hold up whoever fires.
type queuedFanOut struct {
	limits peer.Limits
	// tight is set under ipc_write_buffer.
	tight     bool
	framing   Framing
	log       *slog.Logger
	evictions *atomic.Int64

	mu        sync.Mutex
	listeners map[net.Conn]*queue
}

type queue struct {
	*peer.Outbox
	prefixed bool
	// waited is the part of catchUpTime that was in use at the time lastWait.
	waited   time.Duration
	lastWait time.Time
}

// awaitRoom returns when the backlog is within limit, or the listener's time, counted from start, is up.
func (q *queue) awaitRoom(limit int, start time.Time) {
	if q.Backlog() <= limit {
		return
	}
	q.waited = max(q.waited-start.Sub(q.lastWait)/catchUpRate, 0)
	for q.Backlog() > limit && q.waited+time.Since(start) < catchUpTime {
		time.Sleep(time.Millisecond)
	}
	q.waited, q.lastWait = q.waited+time.Since(start), time.Now()
}

func (f *queuedFanOut) Add(listener net.Conn) {
	prefixed := f.framing.wantsPrefix(listener)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners[listener] = &queue{Outbox: peer.NewBatchingOutbox(listener, f.limits), prefixed: prefixed}
}

func (f *queuedFanOut) Remove(listener net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.listeners, listener)
}

func (f *queuedFanOut) Send(frame []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	start := time.Now()
	var withLength []byte
	for _, outbox := range f.listeners {
		if f.tight {
			outbox.awaitRoom(f.limits.Bytes, start)
		}
		message := frame
		if outbox.prefixed {
			if withLength == nil {
				withLength = framed(frame, true)
			}
			message = withLength
		}
		if err := outbox.Send(message); errors.Is(err, peer.ErrEvicted) {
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
