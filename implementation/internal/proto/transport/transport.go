// Package transport carries Salt's two channels, requests and publications,
// over ZeroMQ, TCP or WebSocket. It moves packed messages and knows nothing of their keys.
//
// No peer can delay another: each is read on its own and has its own bounded queue,
// and one that sends a malformed or oversized frame, or stops reading, loses
// its own connection only.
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
	"github.com/saltsim/saltsim/implementation/value"
)

// Kind is a value of Salt's transport option.
type Kind string

// The transports. An empty Kind means ZeroMQ.
const (
	ZeroMQ Kind = "zeromq"
	TCP    Kind = "tcp"
	WS     Kind = "ws"
)

// HasHello reports whether a subscriber proves its id with a first message. Over WebSocket only ours do.
func (k Kind) HasHello() bool { return k == TCP || k == WS }

// The stated limits.
const (
	// DefaultMaxMessageBytes bounds a request, reply or publication.
	DefaultMaxMessageBytes = 128 << 20
	// MaxSubscriberBytes bounds what a subscriber may send: a subscription or a hello.
	MaxSubscriberBytes = 16 << 10
	// A connection is not read while it has MaxInFlight unanswered requests, or they add up to MaxInFlightBytes.
	MaxInFlight      = 64
	MaxInFlightBytes = 4 << 20
	// HandshakeTimeout bounds the ZMTP, WebSocket or TLS handshake.
	HandshakeTimeout = 60 * time.Second
)

// defaultQueue is how far a peer may fall behind in reading replies or publications.
var defaultQueue = peer.Limits{Bytes: 128 << 20, StalledBytes: 8 << 20, StalledFor: 30 * time.Second}

// Endpoint says where and how to listen or connect.
type Endpoint struct {
	Kind Kind
	// Address is host:port.
	Address string
	// TLS wraps the TCP or WebSocket transport, as Salt's ssl option does.
	TLS *tls.Config
	// KeepAlive sets the kernel's probes. The zero value means Salt's: after 300 idle seconds.
	KeepAlive *net.KeepAliveConfig
	// MaxMessageBytes overrides DefaultMaxMessageBytes.
	MaxMessageBytes int
	// Dial replaces the client's dialer, to choose a source address or inject faults.
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

// Validate reports a transport that we lack, or a setting that it cannot honour.
func (e Endpoint) Validate() error {
	switch {
	case e.Kind != "" && e.Kind != ZeroMQ && e.Kind != TCP && e.Kind != WS:
		return fmt.Errorf("transport %q is not available: use zeromq, tcp or ws", e.Kind)
	case e.TLS != nil && e.Kind != TCP && e.Kind != WS:
		return errors.New("the ssl option needs transport: tcp or ws")
	}
	return nil
}

func (e Endpoint) limit() int {
	if e.MaxMessageBytes > 0 {
		return e.MaxMessageBytes
	}
	return DefaultMaxMessageBytes
}

func (e Endpoint) keepAlive() (config net.KeepAliveConfig, period time.Duration) {
	switch {
	case e.KeepAlive == nil:
		return net.KeepAliveConfig{Enable: true, Idle: 300 * time.Second, Interval: -1, Count: -1}, 0
	case !e.KeepAlive.Enable:
		return *e.KeepAlive, -1
	}
	return *e.KeepAlive, 0
}

func (e Endpoint) listen() (net.Listener, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	var config net.ListenConfig
	config.KeepAliveConfig, config.KeepAlive = e.keepAlive()
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), peer.ListenNetwork(e.Address), e.Address)
}

// pack writes v in the msgpack profile of the transport.
func (e Endpoint) pack(v any) ([]byte, error) {
	if e.Kind == TCP {
		return value.Pack(v, value.Modern)
	}
	return value.Pack(v, value.Network)
}

// encode frames a request, or else a reply.
func (e Endpoint) encode(request bool, route string, v any) ([]byte, error) {
	body, err := e.pack(v)
	if err != nil {
		return nil, err
	}
	var message []byte
	switch e.Kind {
	case TCP:
		message = tcp.Encode(route, body)
	case WS:
		message = ws.Encode(request, body)
	default:
		message = zeromq.Encode(route, body)
	}
	if len(message) > e.limit() {
		return nil, fmt.Errorf("%w: %d bytes, limit %d", ErrTooLarge, len(message), e.limit())
	}
	return message, nil
}
