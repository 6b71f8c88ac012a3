package master

import (
	"maps"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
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
