package site

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
)

// The ways to hear a master's events.
const (
	ServerSentEvents = "events"
	WebSocket        = "websocket"
	StateEvent       = "state.event"
)

// Stream gives one of them. Those through salt-api are the default master's.
func (s *Site) Stream(master *Daemon, way string) (stream agent.Stream) {
	switch {
	case way == StateEvent:
		stream.Argv, stream.Env = master.command("salt-run", "-c", master.ConfigDir(), "state.event")
	case way == ServerSentEvents:
		stream.Request = &saltapi.Request{URL: s.apiAccount().URL + "/events", Token: s.token}
	case s.DaemonsWith(scenario.API)[0].Server == tornado:
		stream.Request = &saltapi.Request{URL: "ws://" + s.apiAddress() + "/all_events/" + s.token, Token: s.token}
	default:
		stream.Request = &saltapi.Request{URL: "ws://" + s.apiAddress() + "/ws/" + s.token, Token: s.token}
	}
	return stream
}

// Ask sends a message, given as JSON, to a master's request port.
func (s *Site) Ask(ctx context.Context, master *Daemon, deadline time.Duration, message []byte) (agent.Output, error) {
	return master.Host.Ask(ctx, agent.Question{Transport: s.spec.Transport, Address: s.requestAddress(master.address()), Message: message, Deadline: deadline})
}
