// Package peer holds what every server here does for its connections, whatever
// they speak: accepting them, reading each without a goroutine of its own, and writing to each without waiting for it.
package peer

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
)

const (
	firstAcceptDelay = 5 * time.Millisecond
	maxAcceptDelay   = time.Second
)

// Serve runs handle in a goroutine for each connection and closes the connection
// when it returns. Once ctx ends or the listener closes, Serve closes every
// connection and waits for the handlers.
func Serve(ctx context.Context, listener net.Listener, log *slog.Logger, handle func(net.Conn)) {
	ServeUntilDone(ctx, listener, log, func(conn net.Conn, done func()) {
		handle(conn)
		done()
	})
}

// ServeUntilDone is Serve for a handler whose work outlasts its goroutine. It must call done once that work ends.
func ServeUntilDone(ctx context.Context, listener net.Listener, log *slog.Logger, handle func(conn net.Conn, done func())) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var (
		mu       sync.Mutex
		open     = map[net.Conn]struct{}{}
		handlers sync.WaitGroup
		backoff  time.Duration
	)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil {
			// Usually there are no descriptors left, and trying at once would spin.
			if backoff == 0 {
				log.Error("cannot accept connections", "address", listener.Addr().String(), "error", err)
			}
			backoff = min(max(2*backoff, firstAcceptDelay), maxAcceptDelay)
			_ = delay.Sleep(ctx, backoff) // the listener closes when ctx ends
			continue
		}
		backoff = 0
		mu.Lock()
		open[conn] = struct{}{}
		mu.Unlock()
		handlers.Add(1)
		go handle(conn, func() {
			defer handlers.Done()
			conn.Close()
			mu.Lock()
			delete(open, conn)
			mu.Unlock()
		})
	}
	mu.Lock()
	for conn := range open {
		conn.Close()
	}
	mu.Unlock()
	handlers.Wait()
}

// Gone reports whether err only says that the connection ended, which is not worth a log line.
func Gone(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// ListenNetwork is the network on which to listen at host:port. Given plain "tcp",
// Go would take 0.0.0.0 to include IPv6, which an IPv4 firewall does not cover.
func ListenNetwork(address string) string {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Is4() {
		return "tcp4"
	}
	return "tcp"
}
