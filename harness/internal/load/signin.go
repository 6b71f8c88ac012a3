package load

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/sim/x/pace"
)

// resize brings the fleet to a size, and says how many signed in and how long that took.
func (s *stage) resize(ctx context.Context, size int, pacing plan.SignIn) (signedIn int, took time.Duration) {
	more := size - s.roster.count()
	switch {
	case more > 0:
		return s.grow(ctx, s.roster.absent(more), pacing)
	case more < 0 && s.Ramp:
		s.shrink(ctx, size, s.Duration)
	case more < 0:
		s.shrink(ctx, size, 0)
	}
	return 0, 0
}

func (s *stage) shrink(ctx context.Context, size int, over time.Duration) {
	var leaving sync.WaitGroup
	defer leaving.Wait()
	surplus, start := s.roster.count()-size, time.Now()
	for n := range surplus {
		if over > 0 && !pace.Until(ctx, start.Add(pace.Spread(surplus, over).Due(n))) {
			return
		}
		minion, idle := s.roster.retire()
		leaving.Go(func() {
			idle()
			_, err := s.hostOf(minion).LeaveMinion(ctx, minion)
			s.lost(err)
		})
	}
}

// admission follows a fleet's sign-in, and gives up on it when minions have waited and none got in for too long.
type admission struct {
	patience time.Duration
	watchdog *time.Timer

	mu                sync.Mutex
	waiting, signedIn int
	last              time.Time
}

func (a *admission) begin() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting++; a.waiting == 1 {
		a.watchdog.Reset(a.patience)
	}
}

func (a *admission) end(gotIn bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if gotIn {
		a.signedIn, a.last = a.signedIn+1, time.Now()
		a.watchdog.Reset(a.patience)
	}
	if a.waiting--; a.waiting == 0 {
		a.watchdog.Stop()
	}
}

func (s *stage) grow(ctx context.Context, minions []int, pacing plan.SignIn) (signedIn int, took time.Duration) {
	patient, giveUp := context.WithCancel(ctx)
	defer giveUp()
	start := time.Now()
	a := &admission{patience: pacing.Patience, watchdog: time.AfterFunc(pacing.Patience, giveUp), last: start}
	defer a.watchdog.Stop()
	ramp := pace.Ramp{From: float64(pacing.Rate), To: float64(pacing.Rate), Over: time.Second}
	if pacing.Over > 0 {
		ramp = pace.Spread(len(minions), pacing.Over)
	}
	slots := make(chan struct{}, cmp.Or(pacing.AtOnce, len(minions)))
	var joins sync.WaitGroup
	for n, minion := range minions {
		slots <- struct{}{}
		due := time.Now()
		if pacing.AtOnce == 0 {
			due = start.Add(ramp.Due(n))
		}
		if !pace.Until(patient, due) {
			break
		}
		a.begin()
		joins.Go(func() {
			defer func() { <-slots }()
			a.end(s.join(ctx, patient, minion, due))
		})
	}
	joins.Wait()
	return a.signedIn, a.last.Sub(start)
}

func (s *stage) join(ctx, patient context.Context, minion int, due time.Time) bool {
	defer s.meter.begin(plan.SignInOperation, due)()
	host := s.hostOf(minion)
	outcome, err := host.JoinMinion(patient, minion)
	if err != nil && ctx.Err() == nil && patient.Err() != nil {
		outcome.Failure, err = host.LeaveMinion(ctx, minion)
		outcome.Failure = cmp.Or(outcome.Failure, "no answer in time")
	}
	switch {
	case s.lost(err):
	case outcome != (agent.Outcome{}):
		s.meter.fail(plan.SignInOperation, 1, time.Since(due), cmp.Or(outcome.Failure, "it was taken offline"))
	default:
		s.meter.succeed(plan.SignInOperation, time.Since(due), "")
		s.roster.add(minion)
		return true
	}
	return false
}
