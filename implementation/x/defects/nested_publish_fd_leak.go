package defects

import (
	"context"
	"net"
	"strings"
	"sync"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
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
					var limit syscall.Rlimit
					_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // cannot fail for this resource
					return &connectionCache{
						socket: pullSocketOf(services), bus: services.Bus,
						most: int(min(limit.Cur/2, 1<<20)), byRequest: map[context.Context]net.Conn{},
					}
				},
			}}
		},
	}
}

// connectionCache keeps a connection for each request that fires job events, as
// the upstream fix kept one for each short-lived event loop, and never drops one.
type connectionCache struct {
	socket pullSocket
	bus    *eventbus.Bus
	// most stops the leak at half the open-file limit, so that the master still serves while the harness counts.
	most int

	mu        sync.Mutex
	byRequest map[context.Context]net.Conn
}

func (c *connectionCache) Fire(ctx context.Context, tag string, data *value.Map) error {
	if strings.HasPrefix(tag, "salt/job/") {
		if conn := c.connection(ctx); conn != nil {
			return writeEvent(conn, tag, data)
		}
	}
	return c.bus.Fire(tag, data)
}

func (c *connectionCache) connection(ctx context.Context) net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRequest[ctx] == nil && len(c.byRequest) < c.most {
		if conn, err := c.socket.dial(); err == nil {
			c.byRequest[ctx] = conn
			// The stream ends with its request, which frees the other side only.
			context.AfterFunc(ctx, func() { _ = conn.(*net.UnixConn).CloseWrite() })
		}
	}
	return c.byRequest[ctx]
}
