package eventbus

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const (
	// fireTimeout bounds a Fire whose context has no earlier deadline.
	fireTimeout = 30 * time.Second
	// echoWait is how long an event gets to appear on a real Salt's bus before the other framing is tried.
	echoWait = time.Second
)

// Sender fires events on another process's bus. It is safe for concurrent use
// and holds no connection between calls, so it needs no closing.
type Sender struct {
	address Address
	// What the last event showed: that the bus is ours, or that it wants the length that Salt 3006.26 and 3008 do.
	ours, prefixed atomic.Bool
}

// NewSender returns a sender for the bus at address.
func NewSender(address Address) *Sender { return &Sender{address: address} }

// Fire sends one event, as Encode makes it, on the bus at address.
func Fire(ctx context.Context, address Address, tag string, data any) error {
	return NewSender(address).Fire(ctx, tag, data)
}

// Fire returns once the bus has taken the event.
func (s *Sender) Fire(ctx context.Context, tag string, data any) error {
	frame, err := Encode(tag, data)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fireTimeout)
	defer cancel()
	if !s.ours.Load() {
		ours, err := s.write(ctx, nil)
		if err != nil {
			return err
		}
		if !ours {
			return s.fireOnSalt(ctx, tag, frame)
		}
	}
	taken, err := s.write(ctx, frame)
	s.ours.Store(taken)
	if err == nil && !taken {
		return fmt.Errorf("the event bus at %s did not confirm event %s", s.address.Pull, tag)
	}
	return err
}

func framed(frame []byte, prefixed bool) []byte {
	if !prefixed {
		return frame
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
}

// write sends bytes on a connection of their own, waits for the bus to have
// read them all, and reports whether it gave our receipt.
func (s *Sender) write(ctx context.Context, frame []byte) (bool, error) {
	conn, err := dial(ctx, s.address.Network, s.address.Pull)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var answer []byte
	if _, err = conn.Write(frame); err == nil {
		err = conn.(interface{ CloseWrite() error }).CloseWrite()
	}
	if err == nil {
		answer, err = io.ReadAll(io.LimitReader(conn, int64(len(receipt))))
	}
	if err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		return false, fmt.Errorf("the event bus at %s did not take the event: %w", s.address.Pull, err)
	}
	return string(answer) == receipt, nil
}

// fireOnSalt fires on a real Salt, which does not say which framing it reads
// and drops the other. So the event is sent in each until it is seen on the bus.
func (s *Sender) fireOnSalt(ctx context.Context, tag string, frame []byte) error {
	listener, err := Dial(ctx, s.address, tag)
	if err != nil {
		return err
	}
	defer listener.Close()
	_, data, _ := splitFrame(frame)
	awaitEcho := func(ctx context.Context) error {
		for {
			if event, err := listener.NextPacked(ctx); err != nil || bytes.Equal(event.Data, data) {
				return err
			}
		}
	}
	prefixed := s.prefixed.Load()
	if _, err := s.write(ctx, framed(frame, prefixed)); err == nil {
		brief, cancel := context.WithTimeout(ctx, echoWait)
		defer cancel()
		if awaitEcho(brief) == nil {
			return nil
		}
	}
	if _, err := s.write(ctx, framed(frame, !prefixed)); err != nil {
		return err
	}
	if err := awaitEcho(ctx); err != nil {
		return fmt.Errorf("event %s did not appear on the bus at %s: %w", tag, s.address.Pub, err)
	}
	// On a slow bus the event seen may be the first attempt's, and this guess wrong. The next event corrects it.
	s.prefixed.Store(!prefixed)
	return nil
}
