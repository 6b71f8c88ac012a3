package peer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// FreeBytes is the largest message that an unauthenticated peer may send without a share of a MemoryLimit.
	FreeBytes = 32 << 10
	// maxArrivalTime bounds the wait for memory. While others wait, a message that has memory must also arrive fast
	// enough to be whole within this time. Salt gives up on a request after as long.
	maxArrivalTime = time.Minute
	sweepInterval  = 2 * time.Second
)

// ErrNoMemory is wrapped by the error of a message that got no room in a MemoryLimit, or lost it.
var ErrNoMemory = errors.New("too many large messages are arriving from peers that have not authenticated")

// MemoryLimit is the memory that the large messages of all unauthenticated peers share. They cannot simply be refused:
// a minion sends a job's return on a new connection, and its token comes last. The newest message gets memory first,
// so that stalled senders cannot keep it waiting.
type MemoryLimit struct {
	capacity int

	mu       sync.Mutex
	used     int
	arriving map[*Claim]struct{}
	waiting  []*Claim
	sweeping bool
}

// Claim is one peer's share of a MemoryLimit. Its methods are for the goroutine that reads from that peer.
type Claim struct {
	memory   *MemoryLimit
	abort    func()
	received atomic.Int64
	// granted is the reader's own copy of held.
	granted int

	held, wanted int
	// atLastSweep is what had been received at the last sweep, or -1 before the first.
	atLastSweep int64
	granting    chan error
}

// NewMemoryLimit returns a limit of so many bytes. A larger message takes all of it.
func NewMemoryLimit(capacity int) *MemoryLimit {
	return &MemoryLimit{capacity: capacity, arriving: map[*Claim]struct{}{}}
}

// Claim returns an empty share. abort must make the peer's reads fail.
func (limit *MemoryLimit) Claim(abort func()) *Claim { return &Claim{memory: limit, abort: abort} }

// Received counts bytes that were read.
func (c *Claim) Received(n int) { c.received.Add(int64(n)) }

// Reserve waits for room for a message of at least size bytes. It may be called again as more of the size is known.
func (c *Claim) Reserve(ctx context.Context, size int) error {
	limit := c.memory
	if size <= FreeBytes || min(size, limit.capacity) <= c.granted {
		return nil
	}
	granting := make(chan error, 1)
	limit.mu.Lock()
	// The margin is for the fields after a large load, which would otherwise wait a second time.
	wanted := min(max(size+FreeBytes/8, 2*c.held), limit.capacity)
	c.wanted, c.granting = wanted, granting
	limit.waiting = append(limit.waiting, c)
	limit.grant()
	limit.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, maxArrivalTime)
	defer cancel()
	select {
	case err := <-granting:
		if err == nil {
			c.granted = wanted
			return nil
		}
	case <-ctx.Done():
	}
	c.granted = wanted // the memory may have been granted just as ctx ended, and Release must then return it
	c.Release()
	return fmt.Errorf("%w: no room for %d KiB, limit %d KiB in all", ErrNoMemory, size>>10, limit.capacity>>10)
}

// Arrived says that the message is whole, so that its sender is no longer expected to keep sending.
func (c *Claim) Arrived() {
	if limit := c.memory; c.granted > 0 {
		limit.mu.Lock()
		defer limit.mu.Unlock()
		delete(limit.arriving, c)
	}
}

// Release gives the room back.
func (c *Claim) Release() {
	if c.granted == 0 {
		return
	}
	limit := c.memory
	limit.mu.Lock()
	defer limit.mu.Unlock()
	limit.used -= c.held
	c.held, c.granted = 0, 0
	delete(limit.arriving, c)
	limit.stopWaiting(c)
	limit.grant()
}

func (limit *MemoryLimit) stopWaiting(c *Claim) {
	if c.granting != nil {
		c.granting <- ErrNoMemory
		c.granting = nil
		limit.waiting = slices.DeleteFunc(limit.waiting, func(other *Claim) bool { return other == c })
	}
}

func (limit *MemoryLimit) grant() {
	for last := len(limit.waiting) - 1; last >= 0; last-- {
		c := limit.waiting[last]
		if limit.used-c.held+c.wanted > limit.capacity {
			if !limit.sweeping {
				limit.sweeping = true
				go limit.sweep()
			}
			return
		}
		limit.used += c.wanted - c.held
		c.granting <- nil
		c.held, c.atLastSweep, c.granting = c.wanted, -1, nil
		limit.arriving[c] = struct{}{}
		limit.waiting[last], limit.waiting = nil, limit.waiting[:last]
	}
}

// sweep ends the messages that arrive too slowly, for as long as any other waits.
func (limit *MemoryLimit) sweep() {
	limit.mu.Lock()
	defer limit.mu.Unlock()
	for c := range limit.arriving {
		c.atLastSweep = -1
	}
	for len(limit.waiting) > 0 {
		for c := range limit.arriving {
			received := c.received.Load()
			if c.atLastSweep >= 0 && received-c.atLastSweep < int64(c.held)/int64(maxArrivalTime/sweepInterval) {
				delete(limit.arriving, c)
				limit.stopWaiting(c)
				c.abort()
			}
			c.atLastSweep = received
		}
		limit.mu.Unlock()
		time.Sleep(sweepInterval)
		limit.mu.Lock()
	}
	limit.sweeping = false
}
