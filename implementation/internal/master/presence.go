package master

import (
	"context"
	"net"
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
)

// connected returns the address of each accepted minion on the publish port.
func (m *Master) connected() map[string]string {
	addresses := map[string]string{}
	for _, subscriber := range m.publisher.Subscribers() {
		if m.roster.has(subscriber.ID) {
			addresses[subscriber.ID], _, _ = net.SplitHostPort(subscriber.Remote.String())
		}
	}
	return addresses
}

// presenceReporter returns a function that fires the presence events.
func (m *Master) presenceReporter() func(context.Context) {
	var before map[string]string
	return func(ctx context.Context) {
		now := m.connected()
		arrived, lost := idsNotIn(now, before), idsNotIn(before, now)
		before = now
		if len(arrived)+len(lost) > 0 {
			m.fire(ctx, "salt/presence/change", value.NewMap("new", arrived, "lost", lost))
		}
		m.fire(ctx, "salt/presence/present", value.NewMap("present", idsNotIn(now, nil)))
	}
}

func idsNotIn(these, those map[string]string) []string {
	ids := []string{}
	for id := range these {
		if _, found := those[id]; !found {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
