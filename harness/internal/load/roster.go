package load

import (
	"slices"
	"sync"
)

// roster knows which minions have joined, by their numbers, and lends them to operations.
type roster struct {
	mu     sync.Mutex
	joined []int
	// busy counts each minion's operations, so that none is disconnected under one.
	busy []sync.WaitGroup
}

func newRoster(size int) *roster { return &roster{busy: make([]sync.WaitGroup, size+1)} }

func (r *roster) size() int { return len(r.busy) - 1 }

func (r *roster) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.joined)
}

func (r *roster) add(minion int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, _ := slices.BinarySearch(r.joined, minion)
	r.joined = slices.Insert(r.joined, at, minion)
}

// absent returns the first n minions that have not joined.
func (r *roster) absent(n int) []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	var absent []int
	for minion := 1; len(absent) < n; minion++ {
		if _, joined := slices.BinarySearch(r.joined, minion); !joined {
			absent = append(absent, minion)
		}
	}
	return absent
}

// retire takes the last minion out of service. It is free once idle returns.
func (r *roster) retire() (minion int, idle func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	minion, r.joined = r.joined[len(r.joined)-1], r.joined[:len(r.joined)-1]
	return minion, r.busy[minion].Wait
}

// lend returns up to n minions, or all for 0, from the position turn on. They must be given back.
func (r *roster) lend(turn, n int) []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n == 0 || n > len(r.joined) {
		n = len(r.joined)
	}
	minions := make([]int, n)
	for i := range minions {
		minions[i] = r.joined[(turn+i)%len(r.joined)]
		r.busy[minions[i]].Add(1)
	}
	return minions
}

func (r *roster) giveBack(minions []int) {
	for _, minion := range minions {
		r.busy[minion].Done()
	}
}
