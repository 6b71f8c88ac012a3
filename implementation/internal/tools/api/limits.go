package api

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

// bodiesBytes is shared by all large bodies while they arrive and wait to be parsed.
const bodiesBytes = 32 << 20

// limits bounds what clients can cost the API before the master has judged their credentials.
type limits struct {
	connections *peer.ConnectionLimit
	memory      *peer.MemoryLimit
	// Parsing takes a hundred times a body's size. Large bodies have their own slot, so that they delay no small ones.
	smallSlots, largeSlots chan struct{}
}

func newLimits() *limits {
	return &limits{
		// A request needs a second descriptor to reach the master.
		connections: peer.NewConnectionLimit(2), memory: peer.NewMemoryLimit(bodiesBytes),
		smallSlots: make(chan struct{}, runtime.GOMAXPROCS(0)), largeSlots: make(chan struct{}, 1),
	}
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, accepted(conn))
}

// accepted is the connection as the listener returned it, without TLS.
func accepted(conn net.Conn) net.Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return conn
}

func (r *limits) observe(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		r.connections.Release(accepted(conn))
	}
}

// preventEviction keeps the connection open even if descriptors run out, until x.allowEviction.
func (x *exchange) preventEviction() {
	conn, _ := x.Context().Value(connKey{}).(net.Conn)
	x.allowEviction = x.limits.connections.Serving(conn)
}

type meteredBody struct {
	io.Reader
	ctx      context.Context
	claim    *peer.Claim
	declared int
	read     int
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if err := b.claim.Reserve(b.ctx, max(b.declared, b.read)); err != nil {
		return 0, err
	}
	n, err := b.Reader.Read(p)
	b.read += n
	b.claim.Received(n)
	return n, err
}

// receive reads the body and hands it to parse, each when there is room for it.
func (x *exchange) receive(parse func(data []byte) error) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "The body exceeds max_request_body_size, %d bytes", x.maxBodyBytes)
	source := x.Body
	if x.maxBodyBytes > 0 {
		if x.ContentLength > x.maxBodyBytes {
			x.writer.Header().Set("Connection", "close") // or the server would wait for the body before it replies
			return tooLarge
		}
		source = http.MaxBytesReader(x.writer, source, x.maxBodyBytes)
	}
	controller := http.NewResponseController(x.writer)
	claim := x.limits.memory.Claim(func() { _ = controller.SetReadDeadline(time.Now()) })
	defer claim.Release()
	x.allowEviction() // we are waiting for the client now
	data, err := io.ReadAll(&meteredBody{Reader: source, ctx: x.Context(), claim: claim, declared: int(x.ContentLength)})
	x.preventEviction()
	claim.Arrived()
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return tooLarge
	case errors.Is(err, peer.ErrNoMemory):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return refuse(http.StatusBadRequest, "The body could not be read: %v", err)
	}
	_ = controller.SetReadDeadline(time.Time{}) // left in place, it would cancel a long job
	slots := x.limits.smallSlots
	if len(data) > peer.FreeBytes {
		slots = x.limits.largeSlots
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		return parse(data)
	case <-x.Context().Done():
		return context.Cause(x.Context())
	}
}
