package protocol

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
)

type (
	// Event is one message on a master's event bus.
	Event = eventbus.Event
	// PackedEvent is an event whose data has not been decoded.
	PackedEvent = eventbus.Packed
	// EventListener reads a master's event bus: Next, NextPacked and Close.
	EventListener = eventbus.Listener
)

// DialEvents connects to the event socket in a master's sock_dir, ours or a real
// Salt's. The listener outlives ctx, and the caller must Close it.
func DialEvents(ctx context.Context, sockDir string) (*EventListener, error) {
	return eventbus.Dial(ctx, eventbus.MasterAddress(sockDir), "")
}

// EventSocket is the path of the socket that DialEvents connects to.
func EventSocket(sockDir string) string { return eventbus.MasterAddress(sockDir).Pub }

// FireLocalEvent fires an event on the bus in a master's sock_dir.
func FireLocalEvent(ctx context.Context, sockDir string, event Event) error {
	return eventbus.Fire(ctx, eventbus.MasterAddress(sockDir), event.Tag, event.Data)
}

// LoadYAML reads a document as Salt does. filename is for error messages.
func LoadYAML(data []byte, filename string) (any, error) { return yamldoc.Load(data, filename) }

// DumpYAML writes a value as Salt does.
func DumpYAML(v any) string { return yamldoc.Dump(v, yamldoc.DumpOptions{}) }
