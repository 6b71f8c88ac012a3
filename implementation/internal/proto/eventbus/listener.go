package eventbus

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/direct"
)

const (
	listenerBufferBytes = 32 << 10
	// listenerAhead is how many events are read before they are asked for.
	listenerAhead = 64
)

// Listener reads a bus's pub socket. It fails once the bus stops or evicts it.
type Listener struct {
	conn   net.Conn
	events chan Packed // closed when the connection ends
	err    error       // why it ended
	closed chan struct{}
	close  sync.Once
}

// Dial connects to a pub socket and returns the events whose tags start with
// prefix. The listener outlives ctx, and the caller must Close it.
func Dial(ctx context.Context, address Address, prefix string) (*Listener, error) {
	return dialListener(ctx, address, prefix, listenerAhead)
}

// DialInStep is Dial for a reader that may stall, of which there may be many. It reads just one event ahead, and leaves
// the backlog with the bus, which keeps one copy for all.
func DialInStep(ctx context.Context, address Address, prefix string) (*Listener, error) {
	return dialListener(ctx, address, prefix, 0)
}

func dialListener(ctx context.Context, address Address, prefix string, ahead int) (*Listener, error) {
	conn, err := dial(ctx, address.Network, address.Pub)
	if err != nil {
		return nil, err
	}
	l := &Listener{conn: conn, events: make(chan Packed, ahead), closed: make(chan struct{})}
	go func() {
		l.err = fmt.Errorf("lost the event bus at %s: %w", address.Pub, l.read([]byte(prefix)))
		conn.Close()
		close(l.events)
	}()
	return l, nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	for {
		conn, err := dialer.DialContext(ctx, network, address)
		if err == nil {
			return conn, nil
		}
		if !errors.Is(err, syscall.EAGAIN) {
			return nil, fmt.Errorf("cannot reach the event bus: %w", err)
		}
		// A Unix socket whose backlog is full refuses instead of waiting.
		_ = delay.Sleep(ctx, 10*time.Millisecond) // the next dial reports that ctx has ended
	}
}

func (l *Listener) read(prefix []byte) error {
	reader := bufio.NewReaderSize(direct.Over(l.conn.(direct.File)), listenerBufferBytes)
	for {
		frame, err := readFrame(reader, MaxEventBytes)
		if err != nil {
			return err
		}
		tag, data, err := splitFrame(frame)
		if err != nil || !bytes.HasPrefix(tag, prefix) {
			continue // Salt's bus passes on whatever it is sent
		}
		select {
		case l.events <- Packed{Tag: string(tag), Data: data}:
		case <-l.closed:
			return net.ErrClosed
		}
	}
}

// NextPacked waits for an event and leaves it undecoded.
func (l *Listener) NextPacked(ctx context.Context) (Packed, error) {
	if err := ctx.Err(); err != nil {
		return Packed{}, err
	}
	select {
	case event, ok := <-l.events:
		if !ok {
			return Packed{}, l.err
		}
		return event, nil
	case <-ctx.Done():
		return Packed{}, ctx.Err()
	}
}

// Next waits for an event.
func (l *Listener) Next(ctx context.Context) (Event, error) { return nextDecoded(ctx, l) }

// Close disconnects.
func (l *Listener) Close() {
	l.close.Do(func() { close(l.closed) })
	l.conn.Close()
}
