package peer

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/direct"
)

// ErrEvicted is wrapped by the error of the one Send that disconnects a slow peer.
var ErrEvicted = errors.New("evicted for not reading")

const (
	// batchBytes bounds one write, so that progress is noticed while a backlog drains.
	batchBytes = 128 << 10
	// entryBytes is charged for each queued message, so that tiny ones count too.
	entryBytes = 32
)

// Limits says how far a peer may fall behind. A single message always fits.
type Limits struct {
	// Bytes is the backlog at which any peer is evicted.
	Bytes int
	// StalledBytes is the smaller backlog allowed to a peer that has taken nothing for StalledFor.
	StalledBytes int
	StalledFor   time.Duration
}

// Check returns an error wrapping ErrEvicted if a peer with this backlog, last seen reading at progress, must go.
func (l Limits) Check(backlog int, progress time.Time) error {
	if backlog > l.Bytes {
		return fmt.Errorf("%w: %d KiB unsent, limit %d KiB", ErrEvicted, backlog>>10, l.Bytes>>10)
	}
	if l.StalledFor > 0 && backlog > l.StalledBytes && time.Since(progress) > l.StalledFor {
		return fmt.Errorf("%w: %d KiB unsent and none taken for %s, limit %d KiB",
			ErrEvicted, backlog>>10, l.StalledFor, l.StalledBytes>>10)
	}
	return nil
}

// Outbox writes whole messages to one connection, in order, and never blocks its
// callers. It has a goroutine only while there is a backlog.
type Outbox struct {
	conn   net.Conn
	raw    syscall.RawConn // nil if writes must go through conn
	limits Limits

	mu       sync.Mutex
	queue    [][]byte
	backlog  int
	progress time.Time
	writing  bool
	closed   bool
}

// NewOutbox returns an outbox that hands a message straight to the kernel when it can, if conn is Parkable.
func NewOutbox(conn net.Conn, limits Limits) *Outbox {
	o := NewBatchingOutbox(conn, limits)
	if s, ok := conn.(*socket); ok {
		o.raw = s.raw
	}
	return o
}

// NewBatchingOutbox returns an outbox that always queues, so that a busy stream takes few writes.
func NewBatchingOutbox(conn net.Conn, limits Limits) *Outbox {
	return &Outbox{conn: conn, limits: limits}
}

// Send queues message, which nobody may modify afterwards. It fails if the connection is closed.
func (o *Outbox) Send(message []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return net.ErrClosed
	}
	if !o.writing {
		if message = message[o.tryWrite(message):]; len(message) == 0 {
			return nil
		}
		o.writing, o.progress = true, time.Now()
		go o.drain()
	} else if err := o.limits.Check(o.backlog, o.progress); err != nil {
		o.abort()
		return err
	}
	o.queue = append(o.queue, message)
	o.backlog += len(message) + entryBytes
	return nil
}

// tryWrite writes what the kernel takes without waiting. Errors are left for drain to meet.
func (o *Outbox) tryWrite(message []byte) (n int) {
	if o.raw != nil {
		_ = o.raw.Write(func(fd uintptr) bool {
			n, _ = direct.Write(fd, message)
			return true
		})
	}
	return max(n, 0)
}

func (o *Outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		batch, charge := o.takeBatch()
		o.mu.Unlock()
		_, err := batch.WriteTo(o.conn)
		o.mu.Lock()
		o.backlog, o.progress = o.backlog-charge, time.Now()
		if err != nil {
			o.abort()
		}
	}
	o.queue, o.backlog, o.writing = nil, 0, false
}

func (o *Outbox) takeBatch() (batch net.Buffers, charge int) {
	for len(o.queue) > 0 && charge < batchBytes {
		next := o.queue[0]
		if len(next) > batchBytes {
			o.queue[0] = next[batchBytes:]
			return append(batch, next[:batchBytes]), charge + batchBytes
		}
		o.queue[0], o.queue = nil, o.queue[1:]
		batch, charge = append(batch, next), charge+len(next)+entryBytes
	}
	return batch, charge
}

func (o *Outbox) abort() {
	o.closed, o.queue = true, nil
	conn := o.conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // a TLS goodbye would wait for the peer that is not reading
	}
	conn.Close()
}

// Backlog is the number of bytes that the kernel has not taken yet.
func (o *Outbox) Backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(o.backlog, 0)
}

// Close drops the backlog and closes the connection.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abort()
}
