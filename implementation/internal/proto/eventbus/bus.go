package eventbus

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

const (
	// maxSocketPath is Linux's limit for a Unix socket.
	maxSocketPath = 107
	// receipt is written to a pull connection once the sender has finished and
	// its events are on the bus. Salt's senders never see it; ours wait for it.
	receipt = "\xc3"
	// closeGrace bounds how long Close lets listeners take their last events.
	closeGrace = 200 * time.Millisecond
)

// Config sets up a bus.
type Config struct {
	// Address may be zero, for a bus within the process only.
	Address Address
	// PubMode and PullMode are the sockets' permissions, their only access control. The default is 0600.
	PubMode, PullMode fs.FileMode
	// Limits overrides DefaultLimits.
	Limits peer.Limits
	// ListenerBytes, unless 0, replaces Limits.Bytes for the pub socket's listeners. It is ipc_write_buffer.
	ListenerBytes int
	// Framing is ipc_framing.
	Framing Framing
	// FanOut replaces the bounded queues through which the pub socket's listeners are served.
	FanOut FanOut
	// Observe, if set, is given each event before whoever fired it goes on. It must not wait, or modify the event.
	Observe func(Packed)
	Logger  *slog.Logger
}

// Stats counts what has happened on a bus.
type Stats struct {
	Events, Evictions int64
	// Listeners are connected to the pub socket now; Backlog is the bytes that the slowest is behind.
	Listeners, Backlog int64
}

// Bus is a running event bus. It is safe for concurrent use.
type Bus struct {
	config  Config
	pub     *admission // nil without sockets
	stop    context.CancelFunc
	serving sync.WaitGroup

	events, evictions, listeners atomic.Int64

	mu            sync.RWMutex
	subscriptions map[*Subscription]struct{}
	closed        bool
}

// Listen starts a bus, which runs until Close. It replaces socket files left by
// a dead process and refuses those of a live one.
func Listen(config Config) (*Bus, error) {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	if config.Limits.Bytes == 0 {
		config.Limits = DefaultLimits
	}
	b := &Bus{config: config, subscriptions: map[*Subscription]struct{}{}, stop: func() {}}
	if config.FanOut == nil {
		limits := config.Limits
		limits.Bytes = cmp.Or(config.ListenerBytes, limits.Bytes)
		b.config.FanOut = &queuedFanOut{
			limits: limits, tight: config.ListenerBytes > 0, framing: config.Framing,
			log: config.Logger, evictions: &b.evictions, listeners: map[net.Conn]*queue{},
		}
	}
	if config.Address == (Address{}) {
		return b, nil
	}
	pub, err := listen(config.Address.Network, config.Address.Pub, config.PubMode)
	if err != nil {
		return nil, err
	}
	if b.pub, err = newAdmission(pub, b.config.FanOut); err != nil {
		return nil, err
	}
	pull, err := listen(config.Address.Network, config.Address.Pull, config.PullMode)
	if err != nil {
		b.pub.Close()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	b.stop = stop
	b.serving.Go(func() { peer.Serve(ctx, b.pub, config.Logger, b.serveListener) })
	b.serving.Go(func() { peer.Serve(ctx, pull, config.Logger, b.serveSender) })
	return b, nil
}

func listen(network, address string, mode fs.FileMode) (net.Listener, error) {
	if network != "unix" {
		return net.Listen(network, address)
	}
	if len(address) > maxSocketPath {
		return nil, fmt.Errorf("the socket path %s has %d bytes, limit %d: choose a shorter sock_dir",
			address, len(address), maxSocketPath)
	}
	if err := os.MkdirAll(filepath.Dir(address), 0o755); err != nil {
		return nil, err
	}
	if conn, err := net.Dial(network, address); err == nil {
		conn.Close()
		return nil, fmt.Errorf("another process is serving the event bus at %s", address)
	}
	if err := os.Remove(address); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if mode == 0 {
		mode = 0o600
	}
	// Linux gives the file the socket's own mode, so nobody can slip in before the Chmod, which undoes the umask.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), uint32(mode)) })
	}}
	listener, err := config.Listen(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(address, mode); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

func (b *Bus) serveListener(conn net.Conn) {
	b.listeners.Add(1)
	defer b.listeners.Add(-1)
	defer b.config.FanOut.Remove(conn)
	// Listeners send nothing, so a read returns only when they disconnect.
	for discard := make([]byte, 64); ; {
		if _, err := conn.Read(discard); err != nil {
			conn.Close() // before Remove, which may be waiting on a write to this connection
			return
		}
	}
}

func (b *Bus) serveSender(conn net.Conn) {
	reader := bufio.NewReader(conn)
	for {
		frame, err := readFrame(reader, MaxEventBytes)
		if err == nil {
			err = b.Send(frame)
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF):
			_, _ = io.WriteString(conn, receipt) // fails unless the sender waits for it
		case !peer.Gone(err):
			b.config.Logger.Warn("closing a connection to the event bus", "error", err)
		}
		return
	}
}

// Fire puts an event on the bus, as Encode makes it. It waits for no listener, except briefly under ListenerBytes.
func (b *Bus) Fire(tag string, data any) error {
	frame, err := Encode(tag, data)
	if err != nil {
		return err
	}
	return b.Send(frame)
}

// Send puts an encoded event on the bus. Nobody may modify frame afterwards.
func (b *Bus) Send(frame []byte) error {
	tag, data, err := splitFrame(frame)
	if err != nil {
		return err
	}
	b.events.Add(1)
	if b.config.Observe != nil {
		b.config.Observe(Packed{Tag: string(tag), Data: data})
	}
	if b.pub != nil {
		b.pub.awaitAdmitted()
	}
	b.config.FanOut.Send(frame)
	b.mu.RLock()
	defer b.mu.RUnlock()
	if len(b.subscriptions) == 0 {
		return nil
	}
	event := Packed{Tag: string(tag), Data: data}
	for s := range b.subscriptions {
		if !strings.HasPrefix(event.Tag, s.prefix) {
			continue
		}
		if err := s.push(event); err != nil {
			b.evictions.Add(1)
			b.config.Logger.Warn("ended a slow event subscription", "prefix", s.prefix, "error", err)
		}
	}
	return nil
}

// Stats returns the bus's counters.
func (b *Bus) Stats() Stats {
	stats := Stats{Events: b.events.Load(), Evictions: b.evictions.Load(), Listeners: b.listeners.Load()}
	if queued, ok := b.config.FanOut.(*queuedFanOut); ok {
		stats.Backlog = int64(queued.backlog())
	}
	return stats
}

// Close disconnects everyone, ends the subscriptions and removes the sockets.
func (b *Bus) Close() {
	for deadline := time.Now().Add(closeGrace); b.Stats().Backlog > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	b.stop()
	b.serving.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for s := range b.subscriptions {
		s.end(net.ErrClosed)
	}
}
