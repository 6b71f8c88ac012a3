package agent

import (
	"errors"
	"slices"
)

// SomeMinions are Count virtual minions, spread over the shard, to which something is done until Undo is called with
// the ID. That gives the number of them that were online.
type SomeMinions struct {
	ID    string
	Count int
}

// Disconnect takes them offline. Undo has them join again, and does not wait for that.
func (a *Agent) Disconnect(some SomeMinions, _ *None) error {
	return a.afflict(some, func(s *shard, i int) { s.fleet.Leave(i) }, func(s *shard, i int) { s.fleet.Join(i) })
}

// StallReaders has them stop reading the publish port.
func (a *Agent) StallReaders(some SomeMinions, _ *None) error {
	return a.afflict(some, func(s *shard, i int) { s.fleet.Stall(i, true) }, func(s *shard, i int) { s.fleet.Stall(i, false) })
}

func (a *Agent) afflict(some SomeMinions, begin, end func(s *shard, i int)) error {
	running := a.runningShard()
	if running == nil {
		return errors.New("no fleet runs here")
	}
	chosen := slices.DeleteFunc(running.fleet.Share(some.Count), func(i int) bool { return !running.fleet.Online(i) })
	for _, i := range chosen {
		begin(running, i)
	}
	a.remember(some.ID, func() int {
		for _, i := range chosen {
			end(running, i)
		}
		return len(chosen)
	})
	return nil
}
