package load

import (
	"cmp"
	"context"
	"hash/crc32"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/pace"
)

// latestStart is how far behind its schedule the generator may be. Catching up on more would be a burst of its own making.
const latestStart = 5 * time.Second

// level is a size of fleet, and a multiple of the plan's rates.
type level struct {
	minions int
	scale   float64
}

func (l level) rate(op plan.Operation) float64 {
	if l.minions == 0 && op.API == nil {
		return 0
	}
	return op.PerSecond(l.minions, l.scale)
}

// offer makes or counts each start of one operation.
func (s *stage) offer(ctx context.Context, op plan.Operation, start time.Time, from, to level) {
	ramp := pace.Ramp{From: from.rate(op), To: to.rate(op), Over: s.Duration}
	first, starts := 0, ramp.Starts()
	if op.Rate == 0 && op.RatePerMinion == 0 {
		if starts = 1; s.Ramp {
			start = start.Add(s.Duration)
		}
	} else if ramp.From == 0 {
		first = 1
	}
	each := 1
	if op.Job != nil {
		each = op.Job.Minions
	}
	// Each operation starts somewhere else in the fleet, or one minion would get them all at once.
	turn := int(crc32.ChecksumIEEE([]byte(op.Name)) >> 8)
	slots := make(chan struct{}, op.MaxInFlight)
	for n := first; n < starts; n++ {
		due := start.Add(ramp.Due(n))
		if !pace.Until(ctx, due) {
			return
		}
		if time.Since(start) > s.Duration+latestStart {
			s.meter.count(record.LoadCounts{Name: op.Name, Skipped: (starts - n) * s.reach(each)})
			return
		}
		if time.Since(due) > latestStart {
			s.meter.count(record.LoadCounts{Name: op.Name, Skipped: s.reach(each)})
			continue
		}
		if len(slots) == cap(slots) {
			s.meter.count(record.LoadCounts{Name: op.Name, Dropped: s.reach(each)})
			continue
		}
		slots <- struct{}{}
		minions := s.roster.lend(turn+n*each, each)
		ended := s.meter.begin(op.Name, due)
		s.work.Go(func() {
			defer ended()
			defer func() { <-slots }()
			defer s.roster.giveBack(minions)
			s.perform(ctx, op, minions, due)
		})
	}
}

// reach is how many minions a start counts for.
func (s *stage) reach(each int) int {
	joined := s.roster.count()
	return max(1, min(cmp.Or(each, joined), joined))
}

func (s *stage) perform(ctx context.Context, op plan.Operation, minions []int, due time.Time) {
	var outcome agent.Outcome
	var err error
	switch {
	case op.API != nil:
		outcome, err = s.rig.Publisher.LogIn(ctx, op.Timeout)
	case len(minions) == 0:
		outcome.Offline = true
	case op.Job != nil:
		s.call(ctx, op, minions, due)
		return
	default:
		outcome, err = s.hostOf(minions[0]).Act(ctx, agent.Action{Minion: minions[0], Kind: *op.Minion, Timeout: op.Timeout})
	}
	switch {
	case s.lost(err):
	case outcome.Offline:
		s.meter.count(record.LoadCounts{Name: op.Name, Dropped: 1})
	case outcome.Failure != "":
		s.meter.fail(op.Name, 1, op.Timeout, outcome.Failure)
	default:
		s.meter.succeed(op.Name, time.Since(due), outcome.Error)
	}
}
