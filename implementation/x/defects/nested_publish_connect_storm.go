package defects

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func nestedPublishConnectStorm() Defect {
	return Defect{
		Name:    "nested-publish-connect-storm",
		Summary: "every event gets a new connection to the event bus",
		Parts: func() saltgo.Parts {
			return saltgo.Parts{Master: master.Parts{
				Dispatcher: newWorkerPool,
				Events: func(_ context.Context, services master.Services) master.EventSink {
					return connectionPerEvent{pullSocketOf(services)}
				},
			}}
		},
	}
}

// connectionPerEvent is the upstream fix that shared no connection at all.
// An event is lost whenever the socket's backlog is full.
type connectionPerEvent struct{ socket pullSocket }

func (c connectionPerEvent) Fire(_ context.Context, tag string, data *value.Map) error {
	conn, err := c.socket.dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	return writeEvent(conn, tag, data)
}
