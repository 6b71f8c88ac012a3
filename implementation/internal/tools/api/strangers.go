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

// reception bounds what callers can cost the API before the master has judged their credentials.
type reception struct {
	lobby  *peer.Lobby
	intake *peer.Intake
	// Parsing takes a hundred times a body's size. Large bodies have a lane of their own, so that they hold up no others.
	smallLane, largeLane chan struct{}
}

func newReception() *reception {
	return &reception{
		// A request needs a second descriptor to reach the master.
		lobby: peer.NewLobby(2), intake: peer.NewIntake(bodiesBytes),
		smallLane: make(chan struct{}, runtime.GOMAXPROCS(0)), largeLane: make(chan struct{}, 1),
	}
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, accepted(conn))
}

// accepted is the connection as the lobby knows it.
func accepted(conn net.Conn) net.Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return conn
}

func (r *reception) observe(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		r.lobby.Leave(accepted(conn))
	}
}

// spare keeps the connection from being closed for want of descriptors, until x.unspare.
func (x *exchange) spare() {
	conn, _ := x.Context().Value(connKey{}).(net.Conn)
	x.unspare = x.reception.lobby.Serving(conn)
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
	claim := x.reception.intake.Claim(func() { _ = controller.SetReadDeadline(time.Now()) })
	defer claim.Release()
	x.unspare() // we are waiting for the caller now
	data, err := io.ReadAll(&meteredBody{Reader: source, ctx: x.Context(), claim: claim, declared: int(x.ContentLength)})
	x.spare()
	claim.Arrived()
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return tooLarge
	case errors.Is(err, peer.ErrCrowdedOut):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return refuse(http.StatusBadRequest, "The body could not be read: %v", err)
	}
	_ = controller.SetReadDeadline(time.Time{}) // left in place, it would cancel a long job
	lane := x.reception.smallLane
	if len(data) > peer.FreeBytes {
		lane = x.reception.largeLane
	}
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
		return parse(data)
	case <-x.Context().Done():
		return context.Cause(x.Context())
	}
}
