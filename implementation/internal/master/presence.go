package master

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/transport"
	"github.com/saltsim/saltsim/implementation/value"
)

// seatReservation is how long a minion counts towards max_minions between
// signing in and subscribing.
const seatReservation = 15 * time.Second

// seats enforces max_minions. Its methods need the lock held.
type seats struct {
	sync.Mutex
	// admitted holds when each minion that still has a seat signed in. A mere
	// claim to an id on the publish port takes no seat.
	admitted map[string]time.Time
}

func newSeats() *seats { return &seats{admitted: map[string]time.Time{}} }

func (s *seats) reserve(id string) { s.admitted[id] = time.Now() }

func (s *seats) hasRoom(id string, limit int, subscribers []transport.Subscriber) bool {
	if _, seated := s.admitted[id]; seated || len(s.admitted) < limit {
		return true
	}
	connected := make(map[string]bool, len(subscribers))
	for _, subscriber := range subscribers {
		connected[subscriber.ID] = true
	}
	maps.DeleteFunc(s.admitted, func(id string, since time.Time) bool {
		return !connected[id] && time.Since(since) > seatReservation
	})
	return len(s.admitted) < limit
}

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
		if before = now; len(arrived)+len(lost) > 0 {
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
