package cluster

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

const (
	redialPause = 200 * time.Millisecond
	dialTimeout = 5 * time.Second
	// maxDelay is how long an event waits for a peer, be that away or stuck. Its minions must not get a job long after
	// everyone has given up on it.
	maxDelay = 10 * time.Second
	// maxWaitingBytes bounds the events that wait for one peer, or for its key.
	maxWaitingBytes = 64 << 20
)

// waiting holds recent frames, oldest first.
type waiting[T any] struct {
	items []waitingItem[T]
	bytes int
}

type waitingItem[T any] struct {
	item  T
	size  int
	since time.Time
}

func (w *waiting[T]) add(item T, size int) {
	w.items, w.bytes = append(w.items, waitingItem[T]{item, size, time.Now()}), w.bytes+size
	w.prune()
}

func (w *waiting[T]) prune() {
	for len(w.items) > 0 && (w.bytes > maxWaitingBytes || time.Since(w.items[0].since) > maxDelay) {
		w.bytes -= w.items[0].size
		w.items[0], w.items = waitingItem[T]{}, w.items[1:]
	}
}

func (w *waiting[T]) takeAll() (items []T) {
	w.prune()
	for _, held := range w.items {
		items = append(items, held.item)
	}
	*w = waiting[T]{}
	return items
}

// link is the connection on which this master's events go to one peer.
type link struct {
	id, address string

	mu      sync.Mutex
	outbox  *peer.Outbox // nil while there is no connection
	waiting waiting[[]byte]
}

func (l *link) send(frame []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.outbox == nil || l.outbox.Send(frame) != nil {
		l.waiting.add(frame, len(frame))
	}
}

// maintain connects again whenever the connection ends, and says once why it cannot.
func (l *link) maintain(ctx context.Context, announcement func(peer string) ([]byte, error)) {
	var since time.Time
	for warned := false; ; {
		connected, err := l.connect(ctx, announcement)
		if ctx.Err() != nil {
			return
		}
		if connected || since.IsZero() {
			since, warned = time.Now(), false
		}
		if !warned && time.Since(since) > maxDelay {
			slog.Warn("Cannot reach a master of the cluster; it misses this one's jobs and events", "peer", l.id, "error", err)
			warned = true
		}
		_ = delay.Sleep(ctx, redialPause) // the next attempt notices that ctx has ended
	}
}

// connect returns when the connection has ended.
func (l *link) connect(ctx context.Context, announcement func(peer string) ([]byte, error)) (connected bool, err error) {
	dialer := net.Dialer{Timeout: dialTimeout, KeepAlive: maxDelay / 2, Control: func(_, _ string, raw syscall.RawConn) error {
		// The kernel would otherwise hold events for a vanished host for a quarter of an hour.
		return raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(3*maxDelay.Milliseconds()))
		})
	}}
	conn, err := dialer.DialContext(ctx, "tcp", l.address)
	if err != nil {
		return false, err
	}
	conn = peer.Parkable(conn)
	outbox := peer.NewOutbox(conn, peer.Limits{Bytes: 4 * maxWaitingBytes, StalledFor: maxDelay})
	defer outbox.Close()
	defer context.AfterFunc(ctx, outbox.Close)()
	hello, err := announcement(l.id)
	if err != nil {
		return false, err
	}
	l.mu.Lock()
	for _, frame := range append([][]byte{hello}, l.waiting.takeAll()...) {
		_ = outbox.Send(frame) // the read below meets any failure
	}
	l.outbox = outbox
	l.mu.Unlock()
	slog.Info("Connected to a master of the cluster", "peer", l.id)

	_, err = io.Copy(io.Discard, struct{ io.Reader }{conn}) // a peer sends nothing, so this waits for the end
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outbox = nil
	return true, cmp.Or(err, io.EOF)
}

// announce sends the key again, for a peer that has restarted without this master noticing yet.
func (l *link) announce(announcement func(peer string) ([]byte, error)) {
	if hello, err := announcement(l.id); err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.outbox != nil {
			_ = l.outbox.Send(hello) // the next connection starts with it too
		}
	}
}
