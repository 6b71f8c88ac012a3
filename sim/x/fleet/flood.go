package fleet

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// Flood is a burst of state run results that nobody asked for, as a fleet's scheduled runs would send.
type Flood struct {
	Returns int
	// Failing of the returns, spread evenly, hold a failed state. A master fires a further event for each.
	Failing int
	// Size is the length of each return's comment.
	Size int
	// Senders is how many returns are under way at once.
	Senders int
}

// Flood has the minions take turns sending returns, and calls acknowledged for each that the master has taken.
// Each return is a job of its own: Salt's job cache fails when two workers meet one unknown job id at once.
func (f *Fleet) Flood(ctx context.Context, flood Flood, acknowledged func(jid, id string)) error {
	if len(f.minions) == 0 {
		return errors.New("a flood needs at least one minion")
	}
	comment := strings.Repeat("x", flood.Size)
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range flood.Senders {
		group.Go(func() error {
			for {
				n := int(next.Add(1) - 1)
				if n >= flood.Returns {
					return nil
				}
				m, jid := f.nextOnline(n), f.newJobID(floodLead)
				if m == nil {
					return ErrOffline
				}
				fails := (n+1)*flood.Failing/flood.Returns > n*flood.Failing/flood.Returns
				if err := m.tell(ctx, "_return", stateReturn(jid, comment, fails)); err != nil {
					return err
				}
				acknowledged(jid, m.id)
			}
		})
	}
	return group.Wait()
}

// nextOnline returns the first minion from an index on that has not left, or nil.
func (f *Fleet) nextOnline(from int) *process {
	for i := range f.minions {
		if p := f.minions[(from+i)%len(f.minions)].current.Load(); p != nil {
			return p
		}
	}
	return nil
}

func stateReturn(jid, comment string, fails bool) protocol.Return {
	retcode := 0
	if fails {
		retcode = retcodeStateFailure
	}
	state := stateResult{ID: "flood", Name: "flood", Result: !fails, Comment: comment, Changes: value.NewMap()}
	return protocol.Return{
		JID: jid, Fun: "state.sls", FunArgs: []any{"flood"}, Out: "highstate", Retcode: retcode, Success: !fails,
		Return: value.NewMap("test_|-flood_|-flood_|-nop", state),
	}
}

// floodLead dates a flood's jobs ahead. Otherwise one would at times share its id with a job that the master published.
const floodLead = 365 * 24 * time.Hour

// newJobID is the time, as in Salt, but never the same twice.
func (f *Fleet) newJobID(lead time.Duration) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastJob = max(f.lastJob+1, time.Now().UnixMicro())
	return strings.Replace(time.UnixMicro(f.lastJob).Add(lead).UTC().Format("20060102150405.000000"), ".", "", 1)
}
