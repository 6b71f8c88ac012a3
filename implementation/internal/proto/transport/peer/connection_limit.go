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
	// reservedDescriptors are never used for connections, so that returns can still be stored. A small limit reserves a quarter.
	reservedDescriptors = 128
	// authGrace is how long a new connection has to authenticate while others wait for its descriptor.
	authGrace = 2 * time.Second
	roomPoll  = 50 * time.Millisecond
)

// ConnectionLimit shares the process's descriptors among the connections of its public ports. While there are enough
// it closes nothing. When they run out, it closes the oldest unauthenticated connection to admit a new one.
// A nil ConnectionLimit admits everyone.
type ConnectionLimit struct {
	descriptorsEach uint64

	mu              sync.Mutex
	open            uint64
	unauthenticated map[net.Conn]*unauthenticatedConn
	arrivals        list.List // of the unauthenticated connections that are still open, oldest first
	warned          time.Time
}

type unauthenticatedConn struct {
	conn    net.Conn
	since   time.Time
	busy    int
	arrival *list.Element // nil once evicted
}

// NewConnectionLimit returns a limit for connections that need so many descriptors each.
func NewConnectionLimit(descriptorsEach uint64) *ConnectionLimit {
	return &ConnectionLimit{descriptorsEach: descriptorsEach, unauthenticated: map[net.Conn]*unauthenticatedConn{}}
}

// Guard returns a listener whose connections count towards the limit. Call Release when one ends.
func (l *ConnectionLimit) Guard(listener net.Listener) net.Listener {
	if l == nil {
		return listener
	}
	closed := make(chan struct{})
	return &limitedListener{Listener: listener, connections: l, closed: closed, shut: sync.OnceFunc(func() { close(closed) })}
}

// Authenticate exempts a connection from eviction for good.
func (l *ConnectionLimit) Authenticate(conn net.Conn) {
	l.with(conn, func(s *unauthenticatedConn) {
		if s != nil && s.arrival != nil {
			l.arrivals.Remove(s.arrival)
			delete(l.unauthenticated, conn)
		}
	})
}

// Serving exempts a connection from eviction while it waits for our reply, until done is called.
func (l *ConnectionLimit) Serving(conn net.Conn) (done func()) {
	add := func(n int) {
		l.with(conn, func(s *unauthenticatedConn) {
			if s != nil {
				s.busy += n
			}
		})
	}
	add(1)
	return func() { add(-1) }
}

// Release says that a connection has ended.
func (l *ConnectionLimit) Release(conn net.Conn) {
	l.with(conn, func(s *unauthenticatedConn) {
		delete(l.unauthenticated, conn)
		switch {
		case s == nil:
			l.open--
		case s.arrival != nil:
			l.open--
			l.arrivals.Remove(s.arrival)
		}
	})
}

func (l *ConnectionLimit) with(conn net.Conn, change func(*unauthenticatedConn)) {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		change(l.unauthenticated[conn])
	}
}

// admit reports whether there was room. The limit is read anew, since prlimit can change it.
func (l *ConnectionLimit) admit(conn net.Conn) bool {
	limit := syscall.Rlimit{Cur: 1 << 30}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // cannot fail
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open >= (limit.Cur-min(limit.Cur/4, reservedDescriptors))/l.descriptorsEach {
		if time.Since(l.warned) > time.Minute {
			l.warned = time.Now()
			slog.Warn("Too many open files: new connections wait, and those that have not authenticated are closed",
				"connections", l.open, "unauthenticated", l.arrivals.Len(), "limit", limit.Cur)
		}
		return false
	}
	l.open++
	s := &unauthenticatedConn{conn: conn, since: time.Now()}
	l.unauthenticated[conn], s.arrival = s, l.arrivals.PushBack(s)
	return true
}

// evict closes the oldest idle unauthenticated connection that is past authGrace, and reports whether there was one.
func (l *ConnectionLimit) evict() bool {
	l.mu.Lock()
	for arrival := l.arrivals.Front(); arrival != nil; arrival = arrival.Next() {
		s := arrival.Value.(*unauthenticatedConn)
		if time.Since(s.since) < authGrace {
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

type limitedListener struct {
	net.Listener
	connections *ConnectionLimit
	closed      <-chan struct{}
	shut        func()
}

func (d *limitedListener) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	// Something else has taken the reserved descriptors.
	for errors.Is(err, syscall.EMFILE) && d.connections.evict() {
		conn, err = d.Listener.Accept()
	}
	for err == nil && !d.connections.admit(conn) {
		if d.connections.evict() {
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

func (d *limitedListener) Close() error {
	d.shut()
	return d.Listener.Close()
}
