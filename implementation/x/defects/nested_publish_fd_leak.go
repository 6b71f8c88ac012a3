package defects

import (
	"context"
	"net"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func nestedPublishFDLeak() Defect {
	return Defect{
		Name:    "nested-publish-fd-leak",
		Summary: "connections to the event bus are cached by request, and the cache outlives the requests",
		Parts: func() saltgo.Parts {
			return saltgo.Parts{Master: master.Parts{
				Events: func(_ context.Context, services master.Services) master.EventSink {
					return &connectionCache{socket: pullSocketOf(services), bus: services.Bus, byRequest: map[context.Context]net.Conn{}}
				},
			}}
		},
	}
}

// maxLeaked stops the leak short of the usual open-file limits, so that the
// master still serves while the harness counts. Both ends of each are in the master.
const maxLeaked = 5000

// connectionCache keeps a connection for each request's context, as the upstream
// fix kept one for each short-lived event loop. Nothing tells it when one ends.
type connectionCache struct {
	socket pullSocket
	bus    *eventbus.Bus

	mu        sync.Mutex
	byRequest map[context.Context]net.Conn
}

func (c *connectionCache) Fire(ctx context.Context, tag string, data *value.Map) error {
	if conn := c.connection(ctx); conn != nil {
		return writeEvent(conn, tag, data)
	}
	return c.bus.Fire(tag, data)
}

func (c *connectionCache) connection(ctx context.Context) net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRequest[ctx] == nil && len(c.byRequest) < maxLeaked {
		if conn, err := c.socket.dial(); err == nil {
			c.byRequest[ctx] = conn
		}
	}
	return c.byRequest[ctx]
}
