// Package events reads and writes a master's event bus, ours or a real Salt's.
//
// Like everything under x, it may change in any release.
package events

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
)

type (
	// Event is one message on a master's event bus.
	Event = eventbus.Event
	// Packed is an event whose data has not been decoded.
	Packed = eventbus.Packed
	// Listener reads a master's event bus: Next, NextPacked and Close.
	Listener = eventbus.Listener
)

// Dial connects to the event socket in a master's sock_dir, ours or a real
// Salt's. The listener outlives ctx, and the caller must Close it.
func Dial(ctx context.Context, sockDir string) (*Listener, error) {
	return eventbus.Dial(ctx, eventbus.MasterAddress(sockDir), "")
}

// Socket is the path of the socket that Dial connects to.
func Socket(sockDir string) string { return eventbus.MasterAddress(sockDir).Pub }

// Sender fires events on the bus in a master's sock_dir. Keep it: its first event may take a second to find a Salt's framing.
type Sender struct {
	SockDir string
	bus     *eventbus.Sender
}

// NewSender returns one that needs no closing.
func NewSender(sockDir string) Sender {
	return Sender{sockDir, eventbus.NewSender(eventbus.MasterAddress(sockDir))}
}

// Fire returns once the bus has taken the event.
func (s Sender) Fire(ctx context.Context, event Event) error {
	return s.bus.Fire(ctx, event.Tag, event.Data)
}
