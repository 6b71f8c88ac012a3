package master

import (
	"maps"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
)

// subscribeGrace is how long a minion counts towards max_minions between
// signing in and subscribing.
const subscribeGrace = 15 * time.Second

// minionLimit enforces max_minions. Its methods need the lock held.
type minionLimit struct {
	sync.Mutex
	// admitted holds the sign-in time of each minion that counts towards the limit.
	// Giving an id on the publish port without signing in does not count.
	admitted map[string]time.Time
}

func newMinionLimit() *minionLimit { return &minionLimit{admitted: map[string]time.Time{}} }

func (s *minionLimit) reserve(id string) { s.admitted[id] = time.Now() }

func (s *minionLimit) hasRoom(id string, limit int, subscribers []transport.Subscriber) bool {
	if _, counted := s.admitted[id]; counted || len(s.admitted) < limit {
		return true
	}
	connected := make(map[string]bool, len(subscribers))
	for _, subscriber := range subscribers {
		connected[subscriber.ID] = true
	}
	maps.DeleteFunc(s.admitted, func(id string, since time.Time) bool {
		return !connected[id] && time.Since(since) > subscribeGrace
	})
	return len(s.admitted) < limit
}
