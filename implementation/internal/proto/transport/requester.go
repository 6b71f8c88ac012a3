package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/value"
)

// ErrClosed is the error of a request made after Close.
var ErrClosed = errors.New("the client is closed")

// Requester sends requests to a master. It is safe for concurrent use: as with
// Salt's REQ sockets a connection carries one request at a time, so overlapping
// requests open more connections, and one is kept afterwards.
type Requester struct {
	endpoint Endpoint
	slots    chan struct{} // nil when connections are unlimited

	mu     sync.Mutex
	open   []*exchange
	idle   *exchange
	closed bool
}

// exchange is one connection. It is read even while it is idle, to answer
// heartbeats and to notice that the master has gone.
type exchange struct {
	link
	sent    uint64
	replies chan []byte // closed when the connection ends
	err     error       // why it ended
}

// NewRequester returns a requester that connects on first use. If maxConnections
// is above zero, requests beyond that many wait their turn.
func NewRequester(endpoint Endpoint, maxConnections int) *Requester {
	r := &Requester{endpoint: endpoint}
	if maxConnections > 0 {
		r.slots = make(chan struct{}, maxConnections)
	}
	return r
}

// Request sends an envelope once and returns the decoded reply. Unless the error
// wraps ErrUnreachable or ErrTooLarge, the master may have acted on the request.
func (r *Requester) Request(ctx context.Context, envelope any) (any, error) {
	if r.slots != nil {
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
			return nil, fmt.Errorf("%w at %s: earlier requests are unanswered: %w",
				ErrUnreachable, r.endpoint.Address, context.Cause(ctx))
		}
	}
	x, err := r.take(ctx)
	if err != nil {
		return nil, err
	}
	route := zeromq.DirectRoute
	if x.tcp != nil {
		x.sent++
		route = tcp.RequestHead(x.sent)
	}
	message, err := r.endpoint.encode(true, route, envelope)
	if err != nil {
		r.release(x)
		return nil, err
	}
	if err := x.Send(message); err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, r.endpoint.Address, err)
	}
	select {
	case reply, ok := <-x.replies:
		if !ok {
			return nil, fmt.Errorf("lost the connection to the master at %s: %w", r.endpoint.Address, x.err)
		}
		r.release(x)
		return value.Unpack(reply)
	case <-ctx.Done():
		// A late reply would be taken for that of the next request.
		x.Close()
		return nil, fmt.Errorf("no reply from the master at %s: %w", r.endpoint.Address, context.Cause(ctx))
	}
}

func (r *Requester) take(ctx context.Context) (*exchange, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r.mu.Lock()
	x, closed := r.idle, r.closed
	r.idle = nil
	r.mu.Unlock()
	if closed {
		return nil, ErrClosed
	}
	if x != nil {
		return x, nil
	}
	l, err := r.endpoint.connect(ctx, zeromq.Req, "")
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		l.Close()
		return nil, ErrClosed
	}
	x = &exchange{link: l, replies: make(chan []byte, 1)}
	r.open = append(r.open, x)
	x.pump(func() error { return r.readReply(x) }, func(err error) { r.end(x, err) })
	return x, nil
}

func (r *Requester) release(x *exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle != nil || r.closed || x.err != nil {
		x.Close()
		return
	}
	r.idle = x
}

func (r *Requester) end(x *exchange, err error) {
	x.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle == x {
		r.idle = nil
	}
	r.open = slices.DeleteFunc(r.open, func(other *exchange) bool { return other == x })
	x.err = err
	close(x.replies)
}

func (r *Requester) readReply(x *exchange) error {
	_, body, err := x.readRouted()
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle == x || len(x.replies) > 0 {
		return errors.New("the master sent a reply that nobody asked for")
	}
	x.replies <- body
	return nil
}

// Disconnect closes the connections, failing the requests on them. Later requests connect again.
func (r *Requester) Disconnect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = nil
	for _, x := range r.open {
		x.Close()
	}
}

// Close disconnects for good.
func (r *Requester) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.Disconnect()
}
