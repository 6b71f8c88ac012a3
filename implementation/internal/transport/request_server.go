package transport

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/transport/zeromq"
)

// RequestServer is a master's ret_port.
type RequestServer struct{ server }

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

	// These count the unanswered requests; replied wakes the reader when they fall.
	requests, bytes atomic.Int64
	replied         chan struct{}
}

// ListenRequests binds the request port.
func ListenRequests(config ServerConfig) (*RequestServer, error) {
	s := &RequestServer{}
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
	peer.Serve(ctx, s.listener, s.config.Logger, s.counted(func(conn net.Conn) error {
		l, err := s.config.open(conn, handshake{role: zeromq.Router, limit: s.config.limit(), queue: s.config.Queue})
		if err != nil {
			return err
		}
		from := &requester{link: l, server: s, remote: conn.RemoteAddr(), replied: make(chan struct{}, 1)}
		for from.awaitRoom(ctx) {
			route, body, err := l.readRouted()
			if err != nil {
				return err
			}
			request := &Request{Body: body, route: route, size: int64(len(body)), from: from}
			from.requests.Add(1)
			from.bytes.Add(request.size)
			dispatch(request)
		}
		return nil
	}))
}

func (r *requester) awaitRoom(ctx context.Context) bool {
	for r.requests.Load() >= MaxInFlight || r.bytes.Load() >= MaxInFlightBytes {
		select {
		case <-r.replied:
		case <-ctx.Done():
			return false
		}
	}
	return true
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
	message, err := s.config.encode(r.route, v)
	if err != nil {
		message, _ = s.config.encode(r.route, "The master cannot send its reply: "+err.Error())
	}
	s.send(r.from.link, message, r.from.remote, "")
	r.from.requests.Add(-1)
	r.from.bytes.Add(-r.size)
	select {
	case r.from.replied <- struct{}{}:
	default:
	}
	return err
}
