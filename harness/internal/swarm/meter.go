// Package swarm holds what one shard of a free-standing fleet needs besides its minions: its metrics and its record,
// and the files with which an orchestrator starts all shards.
package swarm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/shards"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// mostLacked bounds the names that are kept, since anyone who may publish chooses them.
const mostLacked = 50

// Meter sums up what a shard's minions do, in a fixed amount of memory. It is safe for concurrent use.
type Meter struct {
	metrics *metrics

	mu         sync.Mutex
	shard      record.Shard
	operations map[string]*operation
}

type operation struct {
	record.LoadOperation
	latencies *hdr.Histogram
}

// NewMeter returns the meter of a shard with an index from 1 and a number of minions.
func NewMeter(swarm record.Swarm, index, minions int) *Meter {
	return &Meter{
		metrics: newMetrics(index, minions), operations: map[string]*operation{},
		shard: record.Shard{Swarm: swarm, Index: index, Minions: minions, Cores: runtime.GOMAXPROCS(0), Resent: map[string]int{}, Lacked: map[string]int{}},
	}
}

// Start starts the clock.
func (m *Meter) Start() { m.update(func(s *record.Shard) { s.Started = time.Now() }) }

// Observer feeds the meter. What the end of ctx cuts short is not counted as the master's failure.
func (m *Meter) Observer(ctx context.Context) fleet.Observer {
	request := func(_, cmd string, took time.Duration, err error) {
		if err == nil || ctx.Err() == nil {
			m.request(strings.TrimPrefix(cmd, "_"), took, err)
		}
	}
	return fleet.Observer{
		Request: request,
		SignIn: func(id string, took time.Duration, err error) {
			if errors.Is(err, protocol.ErrPending) {
				err = nil // The master has answered.
			}
			request(id, "auth", took, err)
		},
		Resent: func(_, cmd string) {
			m.metrics.resent.WithLabelValues(strings.TrimPrefix(cmd, "_")).Inc()
			m.update(func(s *record.Shard) { s.Resent[cmd]++ })
		},
		Lacked: func(_, what string) {
			m.metrics.lacked.Inc()
			m.update(func(s *record.Shard) {
				if s.Lacked[what] > 0 || len(s.Lacked) < mostLacked {
					s.Lacked[what]++
				}
			})
		},
		Connected: func(string) { m.metrics.connected.Inc() },
		Lost: func(string, error) {
			m.metrics.connected.Dec()
			m.metrics.disconnects.Inc()
			m.update(func(s *record.Shard) { s.Disconnects++ })
		},
		Job: func(event fleet.JobEvent) {
			if event.State != fleet.Undelivered || ctx.Err() == nil {
				m.job(event.State)
			}
		},
	}
}

func (m *Meter) update(change func(*record.Shard)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.shard)
}

// Joined counts a minion in, and returns how many have joined.
func (m *Meter) Joined() (count int) {
	m.metrics.signedIn.Inc()
	m.update(func(s *record.Shard) {
		s.SignedIn, s.SignIn = s.SignedIn+1, time.Since(s.Started)
		if count = s.SignedIn; count == s.Minions {
			s.Problem = ""
		}
	})
	return count
}

// Note keeps the latest reason for which a minion could not join.
func (m *Meter) Note(problem error) { m.update(func(s *record.Shard) { s.Problem = problem.Error() }) }

func (m *Meter) request(name string, took time.Duration, err error) {
	m.metrics.latency.WithLabelValues(name).Observe(took.Seconds())
	failures := m.metrics.failures.WithLabelValues(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	o := m.operations[name]
	if o == nil {
		o = &operation{latencies: shards.NewHistogram()}
		o.Name, m.operations[name] = name, o
	}
	o.Count++
	_ = o.latencies.RecordValue(min(max(took.Microseconds(), 1), o.latencies.HighestTrackableValue())) // It is in range.
	if err != nil {
		failures.Inc()
		if o.Failed++; o.Failure == "" {
			o.Failure = err.Error()
		}
	}
}

func (m *Meter) job(state fleet.JobState) {
	m.metrics.jobs.WithLabelValues(state.String()).Inc()
	m.update(func(s *record.Shard) {
		switch state {
		case fleet.Ignored:
			s.Jobs.Ignored++
		case fleet.Received:
			s.Jobs.Received++
		case fleet.Acknowledged:
			s.Jobs.Acknowledged++
		case fleet.Undelivered:
			s.Jobs.Undelivered++
		}
	})
}

// Unacknowledged reports the returns that the master refused or never acknowledged, if there were any.
func (m *Meter) Unacknowledged() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if returns := m.operations["return"]; returns != nil && returns.Failed > 0 {
		return fmt.Errorf("the master never acknowledged %d of %d returns: %s", returns.Failed, returns.Count, returns.Failure)
	}
	return nil
}

// WatchLag notes how late this process wakes from short sleeps, until ctx ends.
func (m *Meter) WatchLag(ctx context.Context) {
	const nap = 250 * time.Millisecond
	for {
		due := time.Now().Add(nap)
		select {
		case <-ctx.Done():
			return
		case <-time.After(nap):
			lag := time.Since(due)
			m.metrics.lag.Set(lag.Seconds())
			m.update(func(s *record.Shard) { s.Lag = max(s.Lag, lag) })
		}
	}
}

// Record returns the shard's record so far.
func (m *Meter) Record() record.Shard {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	m.mu.Lock()
	defer m.mu.Unlock()
	shard := m.shard
	shard.Resent, shard.Lacked = maps.Clone(shard.Resent), maps.Clone(shard.Lacked)
	shard.Duration, shard.CPU = time.Since(shard.Started), time.Duration(usage.Utime.Nano()+usage.Stime.Nano())
	for _, name := range slices.Sorted(maps.Keys(m.operations)) {
		o := m.operations[name]
		encoded, _ := o.latencies.Encode(hdr.V2CompressedEncodingCookieBase) // It fails only for another format.
		o.Histogram = string(encoded)
		shard.Operations = append(shard.Operations, o.LoadOperation)
	}
	return shard
}
