package agent

import (
	"context"
	"errors"
	"sync"
	"time"
)

// SomeMinions are Count virtual minions, spread over the shard, to which something is done until Undo is called with
// the ID. That gives their number.
type SomeMinions struct {
	ID    string
	Count int
	// Rejoin is how long Undo waits for the next of them to be back.
	Rejoin time.Duration
}

// affliction counts the faults of one kind on each minion, since they may overlap.
type affliction struct {
	mu     sync.Mutex
	faults map[int]int
}

// change adds 1 or -1 to the faults of some minions, and returns those that got their first or lost their last.
func (a *affliction) change(minions []int, by int) (changed []int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.faults == nil {
		a.faults = map[int]int{}
	}
	for _, i := range minions {
		before := a.faults[i]
		a.faults[i] += by
		if before == 0 || a.faults[i] == 0 {
			changed = append(changed, i)
		}
	}
	return changed
}

// Disconnect takes them offline, and gives their ids. Undo has them join again.
func (a *Agent) Disconnect(some SomeMinions, ids *[]string) error {
	s, chosen, err := a.choose(some, ids)
	if err != nil {
		return err
	}
	for _, i := range s.offline.change(chosen, 1) {
		s.fleet.Leave(i)
	}
	a.remember(some.ID, func() int {
		back := s.offline.change(chosen, -1)
		for _, i := range back {
			s.fleet.Join(i)
		}
		a.awaitRejoins(s, back, some.Rejoin)
		return len(chosen)
	})
	return nil
}

// awaitRejoins gives up on all once one takes too long. The steps that follow then find them missing.
func (a *Agent) awaitRejoins(s *shard, minions []int, patience time.Duration) {
	for _, i := range minions {
		ctx, cancel := context.WithTimeout(a.ctx, patience)
		err := s.fleet.JoinAndWait(ctx, i)
		cancel()
		if err != nil {
			return
		}
	}
}

// StallReaders has them stop reading the publish port, and gives their ids.
func (a *Agent) StallReaders(some SomeMinions, ids *[]string) error {
	s, chosen, err := a.choose(some, ids)
	if err != nil {
		return err
	}
	for _, i := range s.stalled.change(chosen, 1) {
		s.fleet.Stall(i, true)
	}
	a.remember(some.ID, func() int {
		for _, i := range s.stalled.change(chosen, -1) {
			s.fleet.Stall(i, false)
		}
		return len(chosen)
	})
	return nil
}

func (a *Agent) choose(some SomeMinions, ids *[]string) (s *shard, chosen []int, err error) {
	if s = a.runningShard(); s == nil {
		return nil, nil, errors.New("no fleet runs here")
	}
	for _, i := range s.fleet.Share(some.Count) {
		// In a load plan some minions are not meant to run yet.
		if s.watch == nil || s.fleet.Online(i) {
			chosen, *ids = append(chosen, i), append(*ids, s.fleet.ID(i))
		}
	}
	return s, chosen, nil
}

// Disconnect takes virtual minions offline.
func (c *Client) Disconnect(ctx context.Context, some SomeMinions) ([]string, error) {
	return call[[]string](ctx, c, "Disconnect", some)
}

// StallReaders has virtual minions stop reading.
func (c *Client) StallReaders(ctx context.Context, some SomeMinions) ([]string, error) {
	return call[[]string](ctx, c, "StallReaders", some)
}
