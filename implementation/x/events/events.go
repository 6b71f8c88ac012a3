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

// Fire fires an event on the bus in a master's sock_dir.
func Fire(ctx context.Context, sockDir string, event Event) error {
	return eventbus.Fire(ctx, eventbus.MasterAddress(sockDir), event.Tag, event.Data)
}
