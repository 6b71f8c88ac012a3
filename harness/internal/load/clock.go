package load

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/pace"
)

const (
	tickInterval = time.Second
	// An interval of the record lasts at least 1/coarsening of the time before it, so that an hour has about 300
	// intervals and a week 600.
	coarsening = 60
)

// reading is the hosts' state at one moment.
type reading struct {
	at           time.Time
	online       int
	generatorCPU time.Duration
	lag          time.Duration
	machine      probe.Machine
	samples      []record.Sample
}

// clock reads the hosts every second, and closes an interval of the record when one is due.
type clock struct {
	*stage
	ownLag  probe.LagMeter
	halt    func()
	ticking sync.WaitGroup

	mu     sync.Mutex
	status Status
	// began is the start of the phase, opened the reading that began the interval, and latest the newest.
	began          time.Time
	opened, latest reading
	// lag is the longest of the interval, and resent the stage's resends before it.
	lag    time.Duration
	resent int
	// thresholds stand until they are judged again at judgeAt.
	thresholds []ThresholdStatus
	judgeAt    time.Time
}

func (s *stage) startClock(ctx context.Context, status Status) *clock {
	c := &clock{stage: s, status: status, began: time.Now()}
	c.opened = c.read(ctx)
	c.latest = c.opened
	s.journal.Add(c.opened.entries()...)
	running, halt := context.WithCancel(ctx)
	c.halt = halt
	c.ticking.Go(func() { c.ownLag.Run(running) })
	c.ticking.Go(func() {
		ticker := time.NewTicker(tickInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				c.tick(ctx, false)
			case <-running.Done():
				return
			}
		}
	})
	return c
}

// phase closes the interval of the sign-in, so that its cost is told from that of the operations.
func (c *clock) phase(ctx context.Context, signingIn bool) {
	if !signingIn && !c.Ramp {
		c.tick(ctx, true)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.SigningIn, c.began = signingIn, time.Now()
}

// awaitOnline gives up once no further minion has connected for the patience.
func (c *clock) awaitOnline(ctx context.Context, wanted int, patience time.Duration) {
	most, progressed := 0, time.Now()
	for again := true; again && time.Since(progressed) < patience; again = pace.Until(ctx, time.Now().Add(tickInterval/10)) {
		c.mu.Lock()
		online := c.latest.online
		c.mu.Unlock()
		if online >= wanted {
			return
		} else if online > most {
			most, progressed = online, time.Now()
		}
	}
}

func (c *clock) stop(ctx context.Context) {
	c.halt()
	c.ticking.Wait()
	c.tick(ctx, true)
}

func (c *clock) tick(ctx context.Context, closing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.read(ctx)
	c.lag = max(c.lag, now.lag)
	if !closing {
		c.show(c.statusAt(now))
	}
	c.latest = now
	if closing || isDue(now.at.Sub(c.opened.at), now.at.Sub(c.began)) {
		resent := c.meter.resends()
		c.journal.Add(append(now.entries(), record.Entry{Load: &record.Load{Step: c.status.Step, Interval: &record.LoadInterval{
			Length: now.at.Sub(c.opened.at), Stage: c.status.Stage, SigningIn: c.status.SigningIn, Online: now.online,
			Recovering: c.status.Recovering, Resent: resent - c.resent,
			Operations: c.meter.takeInterval(), GeneratorCPU: max(0, now.generatorCPU-c.opened.generatorCPU), Lag: c.lag,
			MachineCPU: max(0, now.machine.CPU-c.opened.machine.CPU), FreeMemory: now.machine.FreeMemory,
		}}})...)
		c.opened, c.lag, c.resent = now, 0, resent
	}
}

func isDue(length, elapsed time.Duration) bool {
	return length+tickInterval/2 >= max(tickInterval, elapsed/coarsening)
}

// read also counts what the minions timed by themselves.
func (c *clock) read(ctx context.Context) reading {
	ctx, cancel := closingContext(ctx)
	defer cancel()
	pulses := make([]agent.Pulse, len(c.rig.Hosts))
	var group errgroup.Group
	for i, host := range c.rig.Hosts {
		group.Go(func() (err error) {
			pulses[i], err = host.Pulse(ctx)
			return err
		})
	}
	c.lost(group.Wait())
	now := reading{at: time.Now(), generatorCPU: probe.OwnCPU(), lag: c.ownLag.Take(), machine: pulses[0].Machine}
	for _, pulse := range pulses {
		now.online, now.generatorCPU, now.lag = now.online+pulse.Online, now.generatorCPU+pulse.CPU, max(now.lag, pulse.Lag)
		now.samples = append(now.samples, pulse.Samples...)
		for _, auth := range pulse.Auths {
			if auth.Failure == "" {
				c.meter.succeed(plan.AuthOperation, auth.Took, "")
			} else {
				c.meter.fail(plan.AuthOperation, 1, auth.Took, auth.Failure)
			}
		}
		for _, took := range pulse.Reconnects {
			c.meter.succeed(plan.ReconnectOperation, took, "")
		}
		c.meter.suspect(pulse.Waiting)
		c.meter.hear(pulse.Resent, pulse.Lacked)
	}
	c.online.Store(int64(now.online))
	c.applyLimits(&now.machine)
	return now
}

// applyLimits takes a control group for the machine where that is tighter: saltsim's own, and a running master's memory.
func (c *clock) applyLimits(machine *probe.Machine) {
	own := probe.ReadCgroup(os.Getpid())
	if machine.FreeMemory = min(machine.FreeMemory, own.FreeShare()); c.rig.PID != 0 {
		machine.FreeMemory = min(machine.FreeMemory, probe.ReadCgroup(c.rig.PID).FreeShare())
	}
	if own.Binds() {
		machine.CPU = own.CPU
	}
}

func (r reading) entries() []record.Entry {
	var entries []record.Entry
	for _, sample := range r.samples {
		entries = append(entries, record.Entry{Sample: &sample})
	}
	return entries
}

func (c *clock) statusAt(now reading) Status {
	status, seconds := c.status, now.at.Sub(c.latest.at).Seconds()
	status.Online, status.Elapsed, status.Operations = now.online, now.at.Sub(c.began), c.meter.tick(now.at)
	status.Resent, status.Thresholds = c.totals.addResent(nil), c.thresholdsAt(status)
	status.GeneratorCPU, status.Lag = (now.generatorCPU-c.latest.generatorCPU).Seconds()/seconds, now.lag
	for _, sample := range now.samples {
		daemon := DaemonStatus{Node: sample.Node, Descriptors: sample.Descriptors()}
		for _, process := range sample.Processes {
			daemon.Memory += process.PSS
		}
		for _, before := range c.latest.samples {
			if before.Node == sample.Node {
				daemon.CPU = max(0, sample.CPU-before.CPU).Seconds() / seconds
			}
		}
		status.Daemons = append(status.Daemons, daemon)
	}
	return status
}

// judgingShare is the most of its time that the clock spends on reading the record for the thresholds' sake.
const judgingShare = 250

func (c *clock) thresholdsAt(status Status) []ThresholdStatus {
	if c.Judge == nil || status.Recovering {
		return nil
	}
	if start := time.Now(); start.After(c.judgeAt) {
		soFar := record.LoadStage{Number: status.Stage, Minions: status.Wanted, Joined: status.Online, Duration: status.Elapsed}
		c.meter.sumUp(&soFar)
		c.thresholds = c.Judge(record.Load{Step: status.Step, Stage: &soFar})
		c.judgeAt = start.Add(judgingShare * time.Since(start))
	}
	thresholds := slices.Clone(c.thresholds)
	for i, t := range thresholds {
		isLate := func(op OperationStatus) bool {
			return op.Name == strings.TrimSuffix(t.Operation, plan.AllSuffix) && op.Oldest > t.Limit
		}
		if t.State != Broken && slices.ContainsFunc(status.Operations, isLate) {
			thresholds[i].State = Overdue
		}
	}
	return thresholds
}
