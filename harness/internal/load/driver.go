// Package load drives the workload of a load step from one clock, and writes its sums to the record.
//
// The model is open: each start has an instant, fixed beforehand, from which its latency counts. A start that cannot
// be made is counted, and is never put off.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/pace"
)

// closingLimit bounds the calls that complete the record of an interrupted stage.
const closingLimit = 10 * time.Second

// ErrFleetIncomplete is wrapped when minions stopped getting in before a stage had its fleet.
var ErrFleetIncomplete = errors.New("the fleet did not sign in")

// Rig is the part of a site that a workload needs.
type Rig struct {
	Shards []Shard
	fleet.Names
	// Publisher is the host from which jobs are published, and Hosts are all that are to be sampled.
	Publisher *agent.Client
	Hosts     []*agent.Client
	// Deployment is the address of the master, if saltsim did not start it.
	Deployment string
	// Version and PID are those of such a master, if they are known.
	Version string
	PID     int
	// OpenFiles is the limit of the master's processes, or 0.
	OpenFiles uint64
	// Lacks says why an operation cannot be run, or is "".
	Lacks func(plan.Operation) string
}

// Shard is a host with some of the fleet.
type Shard struct {
	Host    *agent.Client
	Minions fleet.Shard
}

// Driver runs a plan's load steps, one at a time. The fleet stays signed in between them.
type Driver struct {
	// Judge, if set, gives the thresholds' states for the sums of a stage that is under way.
	Judge func(soFar record.Load) []ThresholdStatus
	// RecoveryLimit, if set, is for how long the master is watched after the stage at which Run is told to stop.
	RecoveryLimit time.Duration

	totals *totals
	// online is the number of minions that were connected at the latest reading.
	online  atomic.Int64
	rig     Rig
	journal *journal.Journal
	show    func(Status)
	roster  *roster
	// scale is that of the last stage.
	scale float64
}

// NewDriver returns a driver that calls show every second while a step runs.
func NewDriver(rig Rig, j *journal.Journal, show func(Status)) *Driver {
	size := 0
	for _, shard := range rig.Shards {
		size += shard.Minions.Count
	}
	return &Driver{rig: rig, journal: j, show: show, roster: newRoster(size), totals: &totals{operations: map[string]record.LoadCounts{}, resent: map[string]int{}}}
}

func (d *Driver) hostOf(minion int) *agent.Client {
	at := slices.IndexFunc(d.rig.Shards, func(s Shard) bool { return minion < s.Minions.First+s.Minions.Count })
	return d.rig.Shards[at].Host
}

// stage is a stage under way.
type stage struct {
	*Driver
	plan.Stage
	workload *plan.Workload
	meter    *meter
	// abort ends the stage when a host is lost.
	abort func(error)
	// work is the operations under way, and accounts the finished jobs that wait for doubled returns until closing.
	work, accounts sync.WaitGroup
	closing        chan struct{}
	// recovery is watched from the last start on.
	recovery *recovery
}

// Run plays a step's stages in turn, for as long as goOn says so after each.
func (d *Driver) Run(ctx context.Context, step string, workload *plan.Workload, goOn func() bool) error {
	for i := range workload.Stages {
		if more, err := d.play(ctx, step, workload, i+1, goOn); err != nil || !more {
			return err
		}
	}
	return nil
}

func (d *Driver) play(ctx context.Context, step string, workload *plan.Workload, number int, goOn func() bool) (more bool, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &stage{Driver: d, Stage: workload.Stages[number-1], workload: workload, meter: newMeter(workload.Measured(), d.totals), abort: abort, closing: make(chan struct{})}
	summary := record.LoadStage{Number: number, Minions: s.Minions.Of(d.roster.size()), Scale: *s.Scale}
	if workload.SignIn.Afresh {
		s.shrink(ctx, 0, 0)
	}
	status := Status{Step: step, Stage: number, Stages: len(workload.Stages), Wanted: summary.Minions, Duration: s.Duration}
	clock := s.startClock(ctx, status)
	if !s.Ramp {
		clock.phase(ctx, true)
		summary.SignedIn, summary.SignIn = s.resize(ctx, summary.Minions, workload.SignIn)
		if workload.SignIn.AwaitReconnects {
			clock.awaitOnline(ctx, d.roster.count(), workload.SignIn.Patience)
		}
	}
	if ctx.Err() == nil && (s.Ramp || d.roster.count() == summary.Minions) {
		clock.phase(ctx, false)
		s.offerAll(ctx, &summary)
	}
	clock.stop(ctx)
	d.scale, summary.Joined, summary.Cut = *s.Scale, d.roster.count(), ctx.Err() != nil
	s.meter.sumUp(&summary)
	d.journal.Add(record.Entry{Load: &record.Load{Step: step, Stage: &summary}})
	if !summary.Cut && summary.Joined < summary.Minions {
		err = fmt.Errorf("%w: %d of %d minions got in", ErrFleetIncomplete, summary.Joined, summary.Minions)
	}
	if more = !summary.Cut && err == nil && goOn(); !more && !summary.Cut && d.RecoveryLimit > 0 && summary.Joined > 0 {
		s.loadIsOff(ctx)
		s.awaitRecovery(ctx, status)
	}
	if s.recovery != nil {
		s.recovery.stop()
		<-s.recovery.done
	}
	return more, cmp.Or(err, context.Cause(ctx))
}

func (s *stage) loadIsOff(ctx context.Context) {
	if s.recovery == nil {
		s.recovery = s.watchRecovery(ctx, s.workload)
	}
}

// offerAll runs the operations for the stage's duration, and waits for the last of them.
func (s *stage) offerAll(ctx context.Context, summary *record.LoadStage) {
	to := level{summary.Minions, *s.Scale}
	from, start := to, time.Now()
	var pacers sync.WaitGroup
	if s.Ramp {
		from = level{s.roster.count(), s.scale}
		pacers.Go(func() {
			summary.SignedIn, summary.SignIn = s.resize(ctx, to.minions, plan.SignIn{Over: s.Duration, Patience: s.workload.SignIn.Patience})
		})
	}
	for _, op := range s.workload.Operations {
		if why := s.rig.Lacks(op); why != "" {
			summary.LeftOut = append(summary.LeftOut, op.Name+": "+why)
		} else {
			pacers.Go(func() { s.offer(ctx, op, start, from, to) })
		}
	}
	pace.Until(ctx, start.Add(s.Duration))
	summary.Duration = min(s.Duration, time.Since(start))
	pacers.Wait()
	if s.RecoveryLimit > 0 {
		s.loadIsOff(ctx)
	}
	s.work.Wait()
	if slices.ContainsFunc(s.workload.Operations, func(op plan.Operation) bool { return op.Job != nil }) {
		s.awaitCopies(ctx)
	}
	close(s.closing)
	s.accounts.Wait()
}

// awaitCopies waits for doubled returns. If minions have resent any, the copies may be far back in the master's queue.
func (s *stage) awaitCopies(ctx context.Context) {
	pace.Until(ctx, time.Now().Add(doubleGrace))
	for start := time.Now(); s.meter.resends() > 0 && time.Since(start) < probeTimeout && ctx.Err() == nil; {
		if s.probe(ctx, s.workload, 0) == "" {
			return
		}
		pace.Until(ctx, time.Now().Add(promptly))
	}
}

// lost reports whether a call to a host came to nothing, and ends the stage if that was the host's doing.
func (s *stage) lost(err error) bool {
	if err != nil {
		s.abort(fmt.Errorf("lost a host: %w", err))
	}
	return err != nil
}

func closingContext(ctx context.Context) (context.Context, func()) {
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(closingLimit, cancel) })
	return closing, func() {
		stop()
		cancel()
	}
}
