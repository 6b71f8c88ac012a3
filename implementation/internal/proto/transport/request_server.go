package transport

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
)

const (
	// unauthenticatedBytes is shared by the large requests of all unauthenticated peers. It exceeds the largest request.
	unauthenticatedBytes = DefaultMaxMessageBytes + 32<<20
	// unauthenticatedBacklog is how many bytes of replies an unauthenticated peer may leave unread.
	unauthenticatedBacklog = 32 << 10
)

// RequestServer is a master's ret_port.
type RequestServer struct {
	server
	memory *peer.MemoryLimit
}

// Request is one message that awaits its reply.
type Request struct {
	// Body is the packed envelope. It may be any bytes at all.
	Body []byte

	route    string
	size     int64
	from     *requester
	answered atomic.Bool
}

type requester struct {
	link
	server *RequestServer
	remote net.Addr
	// trusted is set once a request has proved who sent it.
	trusted atomic.Bool

	// These count the unanswered requests; replied wakes the reader when they fall.
	requests, bytes atomic.Int64
	replied         chan struct{}
}

// ListenRequests binds the request port.
func ListenRequests(config ServerConfig) (*RequestServer, error) {
	s := &RequestServer{memory: peer.NewMemoryLimit(unauthenticatedBytes)}
	if err := s.listen(config); err != nil {
		return nil, err
	}
	return s, nil
}

// Serve accepts connections until ctx ends, then closes them all. It calls
// dispatch on the goroutine that reads the request's connection, so dispatch
// should hand slow work on. Every request must get a Reply, from any goroutine.
func (s *RequestServer) Serve(ctx context.Context, dispatch func(*Request)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.serve(ctx, func(conn net.Conn, ended func(error)) {
		claim := s.memory.Claim(func() {
			s.evictions.Add(1)
			s.config.Logger.Warn("disconnected a slow peer", "peer", conn.RemoteAddr().String(), "error", peer.ErrNoMemory)
			conn.Close()
		})
		l, err := s.config.open(conn, handshake{role: zeromq.Router, limit: s.config.limit(), queue: s.config.Queue, claim: claim})
		from := &requester{link: l, server: s, remote: conn.RemoteAddr(), replied: make(chan struct{}, 1)}
		if err == nil && s.config.ConnectionLimit != nil {
			err = from.serveUnauthenticated(ctx, conn, claim, dispatch)
		}
		if err != nil {
			ended(err)
			return
		}
		from.pump(func() error { return from.serveNext(ctx, dispatch) }, ended)
	})
}

func (r *requester) serveNext(ctx context.Context, dispatch func(*Request)) error {
	if !r.await(ctx, r.hasRoom) {
		return net.ErrClosed
	}
	request, err := r.read()
	if err == nil {
		dispatch(request)
	}
	return err
}

// serveUnauthenticated takes one request at a time, within the shared memory limit, until one authenticates.
func (r *requester) serveUnauthenticated(ctx context.Context, conn net.Conn, claim *peer.Claim, dispatch func(*Request)) error {
	connections := r.server.config.ConnectionLimit
	r.setAdmit(func(size int) error { return claim.Reserve(ctx, size) })
	defer r.setAdmit(nil)
	defer claim.Release()
	for !r.trusted.Load() {
		if backlog := r.Backlog(); backlog > unauthenticatedBacklog {
			r.Close()
			return fmt.Errorf("%w: %d KiB unsent, limit %d KiB before it has authenticated", peer.ErrEvicted, backlog>>10, unauthenticatedBacklog>>10)
		}
		request, err := r.read()
		if err != nil {
			return err
		}
		claim.Arrived()
		served := connections.Serving(conn)
		size := request.size
		dispatch(request)
		if !r.await(ctx, func() bool { return r.trusted.Load() || r.requests.Load() == 0 }) {
			return net.ErrClosed
		}
		if r.trusted.Load() {
			connections.Authenticate(conn)
		} else if size > unauthenticatedBytes/8 {
			runtime.GC() // or the room would be given out again while it is still full of garbage
		}
		served()
		claim.Release()
	}
	return nil
}

func (r *requester) read() (*Request, error) {
	route, body, err := r.readRouted()
	if err != nil {
		return nil, err
	}
	r.requests.Add(1)
	r.bytes.Add(int64(len(body)))
	return &Request{Body: body, route: route, size: int64(len(body)), from: r}, nil
}

func (r *requester) hasRoom() bool {
	if r.ws != nil {
		return r.requests.Load() == 0 // nothing but their order matches its replies to requests
	}
	return r.requests.Load() < MaxInFlight && r.bytes.Load() < MaxInFlightBytes
}

func (r *requester) await(ctx context.Context, ready func() bool) bool {
	for !ready() {
		select {
		case <-r.replied:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (r *requester) wake() {
	select {
	case r.replied <- struct{}{}:
	default:
	}
}

// Trust says that the request has proved who sent it, which lifts the limits on an unauthenticated connection.
func (r *Request) Trust() {
	if !r.from.trusted.Swap(true) {
		r.from.wake()
	}
}

// Remote is the address that the request came from.
func (r *Request) Remote() net.Addr { return r.from.remote }

// Reply packs and sends v without waiting for the peer; only the first call
// counts. If v cannot be sent the peer is told why, since it would otherwise
// wait, and the error is returned. A peer that has gone is no error.
func (r *Request) Reply(v any) error {
	if r.answered.Swap(true) {
		return nil
	}
	s := r.from.server
	message, err := s.config.encode(false, r.route, v)
	if err != nil {
		message, _ = s.config.encode(false, r.route, "The master cannot send its reply: "+err.Error())
	}
	s.send(r.from.link, message, r.from.remote, "")
	r.from.requests.Add(-1)
	r.from.bytes.Add(-r.size)
	r.from.wake()
	return err
}
