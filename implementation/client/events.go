package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// An Event is one message on the master's event bus.
type Event struct {
	Tag  string
	Data *value.Map
}

// Events is a connection to the master's event bus, for one goroutine to read.
type Events struct{ listener *eventbus.Listener }

// errBusIsLocal keeps a client made by As from passing for a check of who may use the bus.
var errBusIsLocal = fmt.Errorf("%w: the event bus has no access rules; use the client that Open returned", ErrRefused)

// Events returns the events, from now on, whose tags start with prefix. The caller must close it.
func (c *Client) Events(ctx context.Context, prefix string) (*Events, error) {
	if c.credentials.External() {
		return nil, errBusIsLocal
	}
	listener, err := c.local.Events(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return &Events{listener}, nil
}

// Next waits for an event. It fails for good when the master stops or drops a reader that has fallen
// far behind, so that no gap goes unnoticed; call [Client.Events] again to go on.
func (e *Events) Next(ctx context.Context) (Event, error) {
	event, err := e.listener.Next(ctx)
	return Event{Tag: event.Tag, Data: event.Data}, err
}

// Close disconnects.
func (e *Events) Close() error {
	e.listener.Close()
	return nil
}

// Fire puts an event on the master's bus. data is a map, a struct or nil.
func (c *Client) Fire(ctx context.Context, tag string, data any) error {
	if c.credentials.External() {
		return errBusIsLocal
	}
	fields, isMap := value.From(data).(*value.Map)
	if !isMap && data != nil {
		return errors.New("the data of an event must be a map or a struct")
	}
	return c.local.Fire(ctx, tag, fields.Clone())
}
