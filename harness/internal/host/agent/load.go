package agent

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/host/thrift"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	// pulseLasts is for how long after a pulse the agent takes no samples of its own accord.
	pulseLasts = 10 * time.Second
	openLimit  = time.Minute
)

var errNoPublisher = errors.New("no publisher was opened here")

// loadState is what an agent keeps for load steps.
type loadState struct {
	publisher atomic.Pointer[publisher.Publisher]
	foreign   atomic.Pointer[Foreign]
	lastPulse atomic.Pointer[time.Time]
	lag       probe.LagMeter
	measuring sync.Once
}

// pulsing reports whether a load step is choosing which samples to keep.
func (l *loadState) pulsing() bool {
	last := l.lastPulse.Load()
	return last != nil && time.Since(*last) < pulseLasts
}

// Pulse is a host's state, and what its minions have timed since the last one.
type Pulse struct {
	Samples []record.Sample
	Machine probe.Machine
	// CPU is the agent's own so far, and Lag the longest that it has waited for a core.
	CPU, Lag time.Duration
	// Online is how many minions are connected.
	Online     int
	Auths      []Auth
	Reconnects []time.Duration
	// Resent counts requests by command, and Lacked what minions cannot simulate by its name.
	Resent, Lacked map[string]int
	// Waiting is the latest reason for which a minion could not join or lost the master.
	Waiting string
}

// Pulse reads the host.
func (a *Agent) Pulse(_ None, pulse *Pulse) error {
	a.load.measuring.Do(func() { go a.load.lag.Run(a.ctx) })
	a.load.lastPulse.Store(new(time.Now()))
	*pulse = Pulse{Samples: a.sampleDaemons(probe.Usage), Machine: probe.ReadMachine(), CPU: probe.OwnCPU(), Lag: a.load.lag.Take()}
	if foreign := a.load.foreign.Load(); foreign != nil {
		if sample := probe.Foreign(foreign.PID); len(sample.Processes) > 0 {
			pulse.Samples = append(pulse.Samples, a.stamp(foreign.Node, sample))
		} else if a.load.foreign.CompareAndSwap(foreign, nil) {
			a.report(record.Entry{Exit: &record.Exit{Node: foreign.Node}})
		}
	}
	if shard := a.runningShard(); shard != nil && shard.watch != nil {
		shard.watch.drain(pulse, shard.fleet)
	}
	return nil
}

// Foreign is a daemon on this machine that someone else started.
type Foreign struct {
	Node string
	PID  int
}

// Follow adds its processes to each pulse. It is only ever read.
func (a *Agent) Follow(foreign Foreign, _ *None) error {
	a.load.foreign.Store(&foreign)
	return nil
}

// OpenPublisher gets ready to publish jobs.
func (a *Agent) OpenPublisher(config publisher.Config, _ *None) error {
	thrift.Assist()
	ctx, cancel := context.WithTimeout(a.ctx, openLimit)
	defer cancel()
	opened, err := publisher.Open(ctx, config)
	if err == nil {
		a.load.publisher.Store(opened)
		context.AfterFunc(a.ctx, opened.Close)
	}
	return err
}

func (a *Agent) withPublisher(use func(*publisher.Publisher)) error {
	opened := a.load.publisher.Load()
	if opened == nil {
		return errNoPublisher
	}
	use(opened)
	return nil
}

// Call publishes a job and waits for its returns.
func (a *Agent) Call(job publisher.Job, answers *publisher.Answers) error {
	return a.withPublisher(func(p *publisher.Publisher) { *answers = p.Call(a.ctx, job) })
}

// Doubled closes a job's books, and returns the minions that answered more than once.
func (a *Agent) Doubled(jid string, minions *[]int) error {
	return a.withPublisher(func(p *publisher.Publisher) { *minions = p.Doubled(jid) })
}

// LogIn logs in to salt-api once more.
func (a *Agent) LogIn(timeout time.Duration, outcome *Outcome) error {
	ctx, cancel := context.WithTimeout(a.ctx, timeout)
	defer cancel()
	return a.withPublisher(func(p *publisher.Publisher) { *outcome = outcomeOf(ctx, p.LogIn(ctx)) })
}
