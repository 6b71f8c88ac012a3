package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/ws"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

var (
	// ErrTooLarge is wrapped by errors about a message over the size limit.
	ErrTooLarge = rawpack.ErrTooLarge
	// ErrUnreachable is wrapped by errors from before anything was sent, so trying again is safe.
	ErrUnreachable = errors.New("cannot reach the master")
)

// link is a connection whose handshake is done. One of zmq, tcp and ws is set.
type link struct {
	*peer.Outbox
	inbox *peer.Inbox
	zmq   *zeromq.Conn
	tcp   *tcp.Conn
	ws    *ws.Conn
}

// handshake says who we are on a new connection.
type handshake struct {
	role     zeromq.Role
	identity string
	limit    int
	queue    peer.Limits
	// claim, if there is one, is told of the bytes that arrive.
	claim *peer.Claim
}

// sendCommand skips the answer to a heartbeat while there is a backlog. That says as much to a peer that reads, and one
// that only sends heartbeats could otherwise fill its queue.
func (l link) sendCommand(command []byte) error {
	if l.Backlog() > zeromq.MaxCommandBytes {
		return nil
	}
	return l.Send(command)
}

// open shakes hands on conn. If that fails the caller closes conn.
func (e Endpoint) open(conn net.Conn, h handshake) (link, error) {
	stream, server := conn, h.role == zeromq.Router || h.role == zeromq.Pub
	if e.TLS != nil {
		stream = e.secure(conn, server)
	}
	l := link{Outbox: peer.NewOutbox(stream, h.queue), inbox: peer.NewInbox(stream, h.claim)}
	if e.Kind == TCP {
		l.tcp = tcp.Open(l.inbox, h.limit)
		if e.TLS == nil {
			return l, nil
		}
	}
	err := conn.SetDeadline(time.Now().Add(HandshakeTimeout))
	if err == nil && e.TLS != nil {
		err = stream.(*tls.Conn).Handshake()
	}
	switch {
	case err != nil || e.Kind == TCP:
	case e.Kind == WS && server:
		l.ws, err = ws.Accept(l.inbox, l.sendCommand, h.limit)
	case e.Kind == WS:
		l.ws, err = ws.Open(l.inbox, l.sendCommand, e.Address, h.limit)
	default:
		l.zmq, err = zeromq.Open(l.inbox, l.sendCommand, h.role, h.identity, h.limit)
	}
	if err != nil {
		return link{}, err
	}
	return l, conn.SetDeadline(time.Time{})
}

func (e Endpoint) secure(conn net.Conn, server bool) *tls.Conn {
	if server {
		return tls.Server(conn, e.TLS)
	}
	config := e.TLS
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName, _, _ = net.SplitHostPort(e.Address)
	}
	return tls.Client(conn, config)
}

// connect dials and shakes hands. The link outlives ctx.
func (e Endpoint) connect(ctx context.Context, role zeromq.Role, identity string) (link, error) {
	if err := e.Validate(); err != nil {
		return link{}, err
	}
	conn, err := e.dial(ctx)
	if err != nil {
		return link{}, fmt.Errorf("%w at %s: %w", ErrUnreachable, e.Address, err)
	}
	conn = peer.Parkable(conn)
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	l, err := e.open(conn, handshake{role: role, identity: identity, limit: e.limit(), queue: defaultQueue})
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
		return link{}, fmt.Errorf("%w at %s: handshake (do transport and ssl match the master's?): %w",
			ErrUnreachable, e.Address, err)
	}
	return l, nil
}

func (e Endpoint) dial(ctx context.Context) (net.Conn, error) {
	if e.Dial != nil {
		return e.Dial(ctx, e.Address)
	}
	var dialer net.Dialer
	dialer.KeepAliveConfig, dialer.KeepAlive = e.keepAlive()
	return dialer.DialContext(ctx, "tcp", e.Address)
}

// pump has next read each message as it arrives, and answers heartbeats in between. See [peer.Inbox.Pump].
func (l link) pump(next func() error, done func(error)) {
	l.inbox.Pump(func() error {
		if l.zmq != nil {
			if skipped, err := l.zmq.SkipCommand(); skipped || err != nil {
				return err
			}
		}
		if l.ws != nil {
			if skipped, err := l.ws.SkipControl(); skipped || err != nil {
				return err
			}
		}
		return next()
	}, done)
}

func (l link) setAdmit(admit rawpack.Admit) {
	switch {
	case l.zmq != nil:
		l.zmq.SetAdmit(admit)
	case l.ws != nil:
		l.ws.SetAdmit(admit)
	default:
		l.tcp.SetAdmit(admit)
	}
}

func (l link) readRouted() (route string, body []byte, err error) {
	if l.zmq != nil {
		return l.zmq.ReadRouted()
	}
	if l.ws != nil {
		body, err = l.ws.Read()
		return "", body, err
	}
	return l.tcp.ReadRouted()
}
