package transport

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

// ServerConfig is what both of a master's ports need.
type ServerConfig struct {
	Endpoint
	// Queue overrides how far a peer may fall behind before it is evicted.
	Queue peer.Limits
	// ConnectionLimit, if set, limits each connection until it has authenticated. Ports may share one.
	ConnectionLimit *peer.ConnectionLimit
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Stats counts what has happened on one port.
type Stats struct {
	// Connections are open now.
	Connections int64
	// Evictions were closed for not reading, and Malformed for what they sent.
	Evictions, Malformed int64
}

// server is the part that both ports share.
type server struct {
	config   ServerConfig
	listener net.Listener

	connections, evictions, malformed atomic.Int64
}

func (s *server) listen(config ServerConfig) error {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	if config.Queue.Bytes == 0 {
		config.Queue = defaultQueue
	}
	s.config = config
	listener, err := config.listen()
	if err == nil {
		s.listener = config.ConnectionLimit.Guard(peer.ParkableListener{Listener: listener})
	}
	return err
}

// Addr is the address being listened on.
func (s *server) Addr() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Close stops listening, which also ends Serve.
func (s *server) Close() error { return s.listener.Close() }

// Stats returns the port's counters.
func (s *server) Stats() Stats {
	return Stats{Connections: s.connections.Load(), Evictions: s.evictions.Load(), Malformed: s.malformed.Load()}
}

// serve accepts connections until ctx ends. start must see to it that ended is called, once, with the reason.
func (s *server) serve(ctx context.Context, start func(conn net.Conn, ended func(error))) {
	peer.ServeUntilDone(ctx, s.listener, s.config.Logger, func(conn net.Conn, done func()) {
		s.connections.Add(1)
		start(conn, func(err error) {
			if !peer.Gone(err) {
				s.malformed.Add(1)
				s.config.Logger.Warn("closing a connection", "peer", conn.RemoteAddr().String(),
					"port", s.Addr().Port, "error", err)
			}
			s.config.ConnectionLimit.Release(conn)
			s.connections.Add(-1)
			done()
		})
	})
}

// send queues message for a peer, and logs and counts it if that evicts the peer.
func (s *server) send(l link, message []byte, remote net.Addr, id string) bool {
	err := l.Send(message)
	if errors.Is(err, peer.ErrEvicted) {
		s.evictions.Add(1)
		s.config.Logger.Warn("disconnected a slow peer", "peer", remote.String(), "id", id,
			"port", s.Addr().Port, "error", err)
	}
	return err == nil
}
