package calibrate

import (
	"context"
	"errors"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/reports/x/record"
)

// ErrSilentMaster is the error of a master whose log does not say what it was asked.
var ErrSilentMaster = errors.New("the master's log names no request, so none can be counted; calibration needs Salt's own master, logging at trace level")

const (
	lookInterval = 250 * time.Millisecond
	// shortQuiet outlasts a worker's storing of a return, and longQuiet a minion's loading of its modules.
	shortQuiet = time.Second
	longQuiet  = 10 * time.Second
	// quietLimit gives up on minions that never fall silent, as those with a busy schedule do not.
	quietLimit = 2 * time.Minute
)

// charge adds to a side what some work costs the master, up to when that has had no request for the time quiet.
func (r *Rig) charge(ctx context.Context, s *side, quiet time.Duration, work func() error) error {
	before, err := r.read(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := work(); err != nil {
		return err
	}
	if err := r.awaitQuiet(ctx, &s.expense, quiet); err != nil {
		return err
	}
	after, err := r.readInto(ctx, &s.expense)
	s.expense.CPU += max(0, after.CPU-before.CPU-time.Duration(r.idle*float64(time.Since(start))))
	return err
}

func (r *Rig) readInto(ctx context.Context, into *record.Expense) (agent.Expense, error) {
	read, err := r.read(ctx)
	for cmd, count := range read.Requests {
		into.Requests[cmd] += count
	}
	return read, err
}

func (r *Rig) awaitQuiet(ctx context.Context, into *record.Expense, quiet time.Duration) error {
	for start, last := time.Now(), time.Now(); time.Since(last) < quiet; {
		if time.Since(start) > quietLimit {
			return errors.New("the minions keep making requests unasked, so the cost of their work cannot be told apart")
		}
		if err := engine.Pause(ctx, lookInterval); err != nil {
			return err
		}
		read, err := r.readInto(ctx, into)
		if err != nil {
			return err
		} else if len(read.Requests) > 0 {
			last = time.Now()
		}
	}
	return nil
}
