package agent

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Bus is a master's event bus.
type Bus struct{ Node, SockDir string }

// Watch tries once to connect to the bus. From then on, events are reported through Poll.
func (a *Agent) Watch(bus Bus, connected *bool) error {
	ctx, cancel := context.WithTimeout(a.ctx, 10*lookInterval)
	defer cancel()
	listener, err := protocol.DialEvents(ctx, bus.SockDir)
	if *connected = err == nil; !*connected {
		return nil
	}
	a.work.Go(func() {
		defer listener.Close()
		for {
			packed, err := listener.NextPacked(a.ctx)
			if err != nil {
				if d, _ := a.daemon(bus.Node); d == nil || !d.asked.Load() {
					a.report(record.Entry{Gap: &record.Gap{Node: bus.Node, Reason: "lost the event bus: " + err.Error()}})
				}
				return
			}
			a.report(record.Entry{Event: summarise(packed)})
		}
	})
	return nil
}

func summarise(packed protocol.PackedEvent) *record.Event {
	summary := &record.Event{Tag: packed.Tag}
	if !strings.HasPrefix(packed.Tag, "salt/job/") {
		return summary
	}
	if event, err := packed.Unpack(); err == nil {
		// Anyone may fire anything under such a tag, so a field of another type stays empty.
		_ = value.Decode(event.Data.At("jid"), &summary.JID)
		_ = value.Decode(event.Data.At("id"), &summary.Minion)
		_ = value.Decode(event.Data.At("fun"), &summary.Function)
		_ = value.Decode(event.Data.At("minions"), &summary.Expected)
	}
	return summary
}
