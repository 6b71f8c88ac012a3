package master

import (
	"sync"
	"time"
)

// maxGateWait is how long a request may wait at a gate; its sender has given up by then.
const maxGateWait = 3 * time.Minute

// gate limits how many requests do costly work at once, so that a whole fleet
// signing in leaves room for returns. The newest request goes first: in a queue
// longer than the minions' patience, taking the oldest would serve only those
// that have already hung up.
type gate struct {
	mu      sync.Mutex
	free    int
	waiting []waiter
}

type waiter struct {
	since    time.Time
	admitted chan bool
}

func newGate(width int) *gate { return &gate{free: width} }

// enter reports whether the caller got in. If so, it must leave.
func (g *gate) enter(stopped <-chan struct{}) bool {
	g.mu.Lock()
	if g.free > 0 {
		g.free--
		g.mu.Unlock()
		return true
	}
	me := waiter{since: time.Now(), admitted: make(chan bool, 1)}
	for len(g.waiting) > 0 && me.since.Sub(g.waiting[0].since) > maxGateWait {
		g.waiting[0].admitted <- false
		g.waiting = g.waiting[1:]
	}
	g.waiting = append(g.waiting, me)
	g.mu.Unlock()
	select {
	case admitted := <-me.admitted:
		return admitted
	case <-stopped:
		return false
	}
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	last := len(g.waiting) - 1
	if last < 0 {
		g.free++
		return
	}
	g.waiting[last].admitted <- true
	g.waiting = g.waiting[:last]
}

func (g *gate) depth() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting)
}
