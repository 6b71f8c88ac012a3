package load

import (
	"cmp"
	"strings"
	"sync"
	"syscall"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Latencies are kept in microseconds, to three digits, up to a day.
const (
	longestLatency = 24 * time.Hour
	digits         = 3
)

// tally is one operation over some stretch.
type tally struct {
	record.LoadCounts
	latencies *hdr.Histogram
}

func newTally(name string) *tally {
	return &tally{record.LoadCounts{Name: name}, hdr.New(1, longestLatency.Microseconds(), digits)}
}

func (t *tally) empty() bool { return t.LoadCounts == record.LoadCounts{Name: t.Name} }

func (t *tally) quantiles() record.LoadQuantiles {
	at := func(percentile float64) time.Duration {
		return time.Duration(t.latencies.ValueAtPercentile(percentile)) * time.Microsecond
	}
	return record.LoadQuantiles{LoadCounts: t.LoadCounts, P50: at(50), P95: at(95), P99: at(99), Max: at(100)}
}

// series is one operation in one stage.
type series struct {
	stage, interval     *tally
	failure, firstError string
}

// meter sums up a stage in a fixed amount of memory. It is safe for concurrent use.
type meter struct {
	names []string

	mu                 sync.Mutex
	series             map[string]*series
	returns            record.LoadReturns
	example, exhausted string
}

// newMeter returns a meter that passes over operations with other names.
func newMeter(names []string) *meter {
	m := &meter{names: names, series: map[string]*series{}}
	for _, name := range names {
		m.series[name] = &series{stage: newTally(name), interval: newTally(name)}
	}
	return m
}

// succeed counts an operation that was answered, be it with an error.
func (m *meter) succeed(name string, took time.Duration, answeredError string) {
	counts := record.LoadCounts{Name: name, Count: 1}
	switch {
	case answeredError == "":
	case strings.Contains(answeredError, fleet.SimulatedFailure):
		counts.Errors, counts.Simulated, answeredError = 1, 1, ""
	default:
		counts.Errors = 1
	}
	m.add(counts, took, func(s *series) { s.firstError = cmp.Or(s.firstError, answeredError) })
}

// fail gives a failure the latency of its timeout, so that failing fast cannot improve a percentile.
func (m *meter) fail(name string, n int, timeout time.Duration, why string) {
	m.add(record.LoadCounts{Name: name, Count: n, Failed: n}, timeout, func(s *series) { s.failure = cmp.Or(s.failure, why) })
	m.suspect(why)
}

func (m *meter) count(counts record.LoadCounts) { m.add(counts, 0, func(*series) {}) }

func (m *meter) add(counts record.LoadCounts, took time.Duration, note func(*series)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.series[counts.Name]
	if s == nil {
		return
	}
	note(s)
	for _, t := range []*tally{s.stage, s.interval} {
		if t.Add(counts); counts.Count > 0 {
			_ = t.latencies.RecordValues(min(max(took, time.Microsecond), longestLatency).Microseconds(), int64(counts.Count)) // It is in range.
		}
	}
}

// suspect notes an error that comes from the generator's own limits. Errors cross from the hosts as text.
func (m *meter) suspect(why string) {
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM} {
		if strings.Contains(why, errno.Error()) {
			m.mu.Lock()
			m.exhausted = cmp.Or(m.exhausted, why)
			m.mu.Unlock()
		}
	}
}

func (m *meter) account(returns record.LoadReturns, example string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.returns.Add(returns)
	m.example = cmp.Or(m.example, example)
}

// soFar returns the stage's operations, and takeInterval those since its last call.
func (m *meter) soFar() []record.LoadQuantiles {
	var all []record.LoadQuantiles
	m.each(func(s *series) { all = append(all, s.stage.quantiles()) })
	return all
}

func (m *meter) takeInterval() []record.LoadQuantiles {
	var all []record.LoadQuantiles
	m.each(func(s *series) {
		if t := s.interval; !t.empty() {
			all = append(all, t.quantiles())
			t.LoadCounts = record.LoadCounts{Name: t.Name}
			t.latencies.Reset()
		}
	})
	return all
}

func (m *meter) sumUp(summary *record.LoadStage) {
	m.each(func(s *series) {
		encoded, _ := s.stage.latencies.Encode(hdr.V2CompressedEncodingCookieBase) // It fails only for another format.
		summary.Operations = append(summary.Operations, record.LoadOperation{LoadCounts: s.stage.LoadCounts, Histogram: string(encoded), Failure: s.failure, Error: s.firstError})
	})
	summary.Returns, summary.Example, summary.Exhausted = m.returns, m.example, m.exhausted
}

func (m *meter) each(visit func(*series)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range m.names {
		if s := m.series[name]; !s.stage.empty() {
			visit(s)
		}
	}
}
