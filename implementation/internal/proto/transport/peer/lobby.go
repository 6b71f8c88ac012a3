package peer

import (
	"container/list"
	"errors"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"
)

const (
	// spareDescriptors, or a quarter of a small limit, are kept from connections, so that returns can still be stored.
	spareDescriptors = 128
	// strangerGrace is how long a new connection has to prove itself while others wait for its descriptor.
	strangerGrace = 2 * time.Second
	roomPoll      = 50 * time.Millisecond
)

// Lobby shares the process's descriptors among the connections of its public ports. While there are enough it closes
// nothing. When they run out, the oldest stranger, a connection that nobody has vouched for, makes way for the newest.
// A nil Lobby admits everyone.
type Lobby struct {
	descriptorsEach uint64

	mu        sync.Mutex
	open      uint64
	strangers map[net.Conn]*stranger
	arrivals  list.List // of the strangers that are not yet turned out, oldest first
	warned    time.Time
}

type stranger struct {
	conn    net.Conn
	since   time.Time
	busy    int
	arrival *list.Element // nil once turned out
}

// NewLobby returns a lobby for connections that need so many descriptors each.
func NewLobby(descriptorsEach uint64) *Lobby {
	return &Lobby{descriptorsEach: descriptorsEach, strangers: map[net.Conn]*stranger{}}
}

// Guard returns a listener whose connections enter the lobby. Each must Leave it.
func (l *Lobby) Guard(listener net.Listener) net.Listener {
	if l == nil {
		return listener
	}
	closed := make(chan struct{})
	return &door{Listener: listener, lobby: l, closed: closed, shut: sync.OnceFunc(func() { close(closed) })}
}

// Vouch says that a connection has proved itself, and may stay for good.
func (l *Lobby) Vouch(conn net.Conn) {
	l.with(conn, func(s *stranger) {
		if s != nil && s.arrival != nil {
			l.arrivals.Remove(s.arrival)
			delete(l.strangers, conn)
		}
	})
}

// Serving spares a stranger that is waiting for us, until done is called.
func (l *Lobby) Serving(conn net.Conn) (done func()) {
	add := func(n int) {
		l.with(conn, func(s *stranger) {
			if s != nil {
				s.busy += n
			}
		})
	}
	add(1)
	return func() { add(-1) }
}

// Leave says that a connection has ended.
func (l *Lobby) Leave(conn net.Conn) {
	l.with(conn, func(s *stranger) {
		delete(l.strangers, conn)
		switch {
		case s == nil:
			l.open--
		case s.arrival != nil:
			l.open--
			l.arrivals.Remove(s.arrival)
		}
	})
}

func (l *Lobby) with(conn net.Conn, change func(*stranger)) {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		change(l.strangers[conn])
	}
}

// enter reports whether there was room. The limit is read anew, since prlimit can change it.
func (l *Lobby) enter(conn net.Conn) bool {
	limit := syscall.Rlimit{Cur: 1 << 30}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // cannot fail
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open >= (limit.Cur-min(limit.Cur/4, spareDescriptors))/l.descriptorsEach {
		if time.Since(l.warned) > time.Minute {
			l.warned = time.Now()
			slog.Warn("Too many open files: new connections wait, and those that have not authenticated are closed",
				"connections", l.open, "unauthenticated", l.arrivals.Len(), "limit", limit.Cur)
		}
		return false
	}
	l.open++
	s := &stranger{conn: conn, since: time.Now()}
	l.strangers[conn], s.arrival = s, l.arrivals.PushBack(s)
	return true
}

// turnOut closes the oldest idle stranger that has had its grace, and reports whether there was one.
func (l *Lobby) turnOut() bool {
	l.mu.Lock()
	for arrival := l.arrivals.Front(); arrival != nil; arrival = arrival.Next() {
		s := arrival.Value.(*stranger)
		if time.Since(s.since) < strangerGrace {
			break
		}
		if s.busy == 0 {
			l.arrivals.Remove(arrival)
			s.arrival = nil
			l.open--
			l.mu.Unlock()
			s.conn.Close()
			return true
		}
	}
	l.mu.Unlock()
	return false
}

type door struct {
	net.Listener
	lobby  *Lobby
	closed <-chan struct{}
	shut   func()
}

func (d *door) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	// Something else has taken the spare descriptors.
	for errors.Is(err, syscall.EMFILE) && d.lobby.turnOut() {
		conn, err = d.Listener.Accept()
	}
	for err == nil && !d.lobby.enter(conn) {
		if d.lobby.turnOut() {
			continue
		}
		select {
		case <-time.After(roomPoll):
		case <-d.closed:
			conn.Close()
			return nil, net.ErrClosed
		}
	}
	return conn, err
}

func (d *door) Close() error {
	d.shut()
	return d.Listener.Close()
}
