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
	// FreeBytes is the largest message that a stranger may send without room in an Intake.
	FreeBytes = 32 << 10
	// intakePatience is how long a message may wait for room, and the time in which it must be on course to arrive
	// while others wait. Salt gives up on a request after as long.
	intakePatience = time.Minute
	sweepInterval  = 2 * time.Second
)

// ErrCrowdedOut is wrapped by the error of a message that got no room in an Intake, or lost it.
var ErrCrowdedOut = errors.New("too many large messages are arriving from peers that have not authenticated")

// Intake is the memory that all strangers' large messages share. They cannot simply be refused, because a minion
// sends a job's return on a new connection, and its proof comes last. The newest message goes first, so that a crowd
// which has stalled cannot keep it waiting.
type Intake struct {
	capacity int

	mu       sync.Mutex
	used     int
	arriving map[*Claim]struct{}
	waiting  []*Claim
	sweeping bool
}

// Claim is one peer's share of an Intake. Its methods are for the goroutine that reads from that peer.
type Claim struct {
	intake   *Intake
	abort    func()
	received atomic.Int64
	// granted is the reader's own copy of held.
	granted int

	held, wanted int
	// mark is what had been received at the last sweep, or -1 before the first.
	mark    int64
	verdict chan error
}

// NewIntake returns an intake of so many bytes. A larger message takes all of it.
func NewIntake(capacity int) *Intake {
	return &Intake{capacity: capacity, arriving: map[*Claim]struct{}{}}
}

// Claim returns an empty share. abort must make the peer's reads fail.
func (in *Intake) Claim(abort func()) *Claim { return &Claim{intake: in, abort: abort} }

// Received counts bytes that were read.
func (c *Claim) Received(n int) { c.received.Add(int64(n)) }

// Reserve waits for room for a message of at least size bytes. It may be called again as more of the size is known.
func (c *Claim) Reserve(ctx context.Context, size int) error {
	in := c.intake
	if size <= FreeBytes || min(size, in.capacity) <= c.granted {
		return nil
	}
	verdict := make(chan error, 1)
	in.mu.Lock()
	// The margin is for the fields after a large load, which would otherwise wait a second time.
	wanted := min(max(size+FreeBytes/8, 2*c.held), in.capacity)
	c.wanted, c.verdict = wanted, verdict
	in.waiting = append(in.waiting, c)
	in.grant()
	in.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, intakePatience)
	defer cancel()
	select {
	case err := <-verdict:
		if err == nil {
			c.granted = wanted
			return nil
		}
	case <-ctx.Done():
	}
	c.granted = wanted // it may have been, this instant
	c.Release()
	return fmt.Errorf("%w: no room for %d KiB, limit %d KiB in all", ErrCrowdedOut, size>>10, in.capacity>>10)
}

// Arrived says that the message is whole, so that its sender is no longer expected to keep sending.
func (c *Claim) Arrived() {
	if in := c.intake; c.granted > 0 {
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.arriving, c)
	}
}

// Release gives the room back.
func (c *Claim) Release() {
	if c.granted == 0 {
		return
	}
	in := c.intake
	in.mu.Lock()
	defer in.mu.Unlock()
	in.used -= c.held
	c.held, c.granted = 0, 0
	delete(in.arriving, c)
	in.stopWaiting(c)
	in.grant()
}

func (in *Intake) stopWaiting(c *Claim) {
	if c.verdict != nil {
		c.verdict <- ErrCrowdedOut
		c.verdict = nil
		in.waiting = slices.DeleteFunc(in.waiting, func(other *Claim) bool { return other == c })
	}
}

func (in *Intake) grant() {
	for last := len(in.waiting) - 1; last >= 0; last-- {
		c := in.waiting[last]
		if in.used-c.held+c.wanted > in.capacity {
			if !in.sweeping {
				in.sweeping = true
				go in.sweep()
			}
			return
		}
		in.used += c.wanted - c.held
		c.verdict <- nil
		c.held, c.mark, c.verdict = c.wanted, -1, nil
		in.arriving[c] = struct{}{}
		in.waiting[last], in.waiting = nil, in.waiting[:last]
	}
}

// sweep ends the messages that arrive too slowly, for as long as any other waits.
func (in *Intake) sweep() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for c := range in.arriving {
		c.mark = -1
	}
	for len(in.waiting) > 0 {
		for c := range in.arriving {
			received := c.received.Load()
			if c.mark >= 0 && received-c.mark < int64(c.held)/int64(intakePatience/sweepInterval) {
				delete(in.arriving, c)
				in.stopWaiting(c)
				c.abort()
			}
			c.mark = received
		}
		in.mu.Unlock()
		time.Sleep(sweepInterval)
		in.mu.Lock()
	}
	in.sweeping = false
}
