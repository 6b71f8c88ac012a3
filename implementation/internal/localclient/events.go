package localclient

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// BusAddress returns where a master's event bus is.
func BusAddress(cfg *config.Master) eventbus.Address {
	if cfg.IPCMode != "tcp" {
		return eventbus.MasterAddress(cfg.SockDir)
	}
	return eventbus.TCPAddress(cfg.EventPubPort, cfg.EventPullPort)
}

func dialEvents(ctx context.Context, cfg *config.Master, prefix string) (*eventbus.Listener, error) {
	ctx, cancel := context.WithTimeout(ctx, minPublishTimeout)
	defer cancel()
	listener, err := eventbus.Dial(ctx, BusAddress(cfg), prefix)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrMasterDown, err)
	}
	return listener, nil
}

// Events connects to the event bus and yields the events whose tags start with prefix.
// The listener is the caller's own, and the caller must close it.
func (c *Client) Events(ctx context.Context, prefix string) (*eventbus.Listener, error) {
	if c.closed.Err() != nil {
		return nil, ErrClosed
	}
	return dialEvents(ctx, c.config, prefix)
}

// Watch yields the events whose tags are wanted. If the bus goes away, as in a restart of the master,
// it logs that and rejoins. An error, such as that of ctx, ends the sequence.
func (c *Client) Watch(ctx context.Context, wanted func(tag string) bool) iter.Seq2[eventbus.Event, error] {
	return func(yield func(eventbus.Event, error) bool) {
		listener, err := c.Events(ctx, "")
		if err != nil {
			yield(eventbus.Event{}, err)
			return
		}
		for listener != nil {
			packed, err := listener.NextPacked(ctx)
			if err != nil {
				listener.Close()
				if ctx.Err() == nil {
					slog.Warn("Lost the master's event bus; events are missed until it is back", "error", err)
				}
				listener = redial(ctx, c.config)
			} else if wanted(packed.Tag) {
				if event, err := packed.Unpack(); err == nil && !yield(event, nil) {
					listener.Close()
					return
				}
			}
		}
		yield(eventbus.Event{}, context.Cause(ctx))
	}
}

// Fire puts an event on the master's bus.
func (c *Client) Fire(ctx context.Context, tag string, data *value.Map) error {
	if c.closed.Err() != nil {
		return ErrClosed
	}
	err := c.sender.Fire(ctx, tag, data)
	if failed, is := errors.AsType[*net.OpError](err); is && failed.Op == "dial" {
		return fmt.Errorf("%w (%w)", ErrMasterDown, err)
	}
	return err
}
