package load

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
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
	// mostTexts bounds the different complaints that are counted for one operation, and the functions that were lacking.
	mostTexts = 50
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

func recordIn(latencies *hdr.Histogram, took time.Duration, n int) {
	if n > 0 {
		_ = latencies.RecordValues(min(max(took, time.Microsecond), longestLatency).Microseconds(), int64(n)) // It is in range.
	}
}

// series is one operation in one stage.
type series struct {
	stage, interval     *tally
	recent              *window
	failure, firstError string
	// complaints are by their shape, and inFlight holds when each start was due.
	complaints map[string]*record.LoadComplaint
	inFlight   map[*time.Time]bool
}

// varying is what differs between complaints of one kind: ids, job ids, times and ports.
var varying = regexp.MustCompile(`\d{4,}|\d\d:\d\d:\d\d`)

func (s *series) complain(text string, n int) {
	if text == "" {
		return
	}
	shape := varying.ReplaceAllString(text, "0")
	if s.complaints[shape] == nil && len(s.complaints) < mostTexts {
		s.complaints[shape] = &record.LoadComplaint{Text: text}
	}
	if complaint := s.complaints[shape]; complaint != nil {
		complaint.Count += n
	}
}

// totals are the counts of a whole run. They are safe for concurrent use.
type totals struct {
	mu         sync.Mutex
	operations map[string]record.LoadCounts
	resent     map[string]int
}

func (t *totals) add(counts record.LoadCounts) (sum record.LoadCounts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sum = t.operations[counts.Name]
	sum.Add(counts)
	t.operations[counts.Name] = sum
	return sum
}

// addResent returns a copy of the sums.
func (t *totals) addResent(more map[string]int) map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	addCounts(t.resent, more)
	return maps.Clone(t.resent)
}

func (t *totals) resends() int { return sumOf(t.addResent(nil)) }

func sumOf(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

func addCounts(sums, more map[string]int) {
	for name, n := range more {
		if _, known := sums[name]; known || len(sums) < mostTexts {
			sums[name] += n
		}
	}
}

// meter sums up a stage in a fixed amount of memory. It is safe for concurrent use.
type meter struct {
	names  []string
	totals *totals

	mu                 sync.Mutex
	series             map[string]*series
	returns            record.LoadReturns
	example, exhausted string
	resent, lacked     map[string]int
	polled, ticks      int
}

// newMeter returns a meter that passes over operations with other names.
func newMeter(names []string, run *totals) *meter {
	m := &meter{names: names, totals: run, series: map[string]*series{}, resent: map[string]int{}, lacked: map[string]int{}}
	for _, name := range names {
		m.series[name] = &series{
			stage: newTally(name), interval: newTally(name), recent: newWindow(),
			complaints: map[string]*record.LoadComplaint{}, inFlight: map[*time.Time]bool{},
		}
	}
	return m
}

// begin counts a start as in flight until end is called.
func (m *meter) begin(name string, due time.Time) (end func()) {
	m.locked(func() { m.series[name].inFlight[&due] = true })
	return func() { m.locked(func() { delete(m.series[name].inFlight, &due) }) }
}

func (m *meter) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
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
	m.add(counts, took, func(s *series) {
		s.firstError = cmp.Or(s.firstError, answeredError)
		s.complain(answeredError, 1)
	})
}

// fail gives a failure the latency of its timeout, so that failing fast cannot improve a percentile.
func (m *meter) fail(name string, n int, timeout time.Duration, why string) {
	m.add(record.LoadCounts{Name: name, Count: n, Failed: n}, timeout, func(s *series) {
		s.failure = cmp.Or(s.failure, why)
		s.complain(why, n)
	})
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
		t.Add(counts)
		recordIn(t.latencies, took, counts.Count)
	}
	s.recent.add(counts, took)
	m.totals.add(counts)
}

// suspect notes an error that comes from the generator's own limits. Errors cross from the hosts as text.
func (m *meter) suspect(why string) {
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM} {
		if strings.Contains(why, errno.Error()) {
			m.locked(func() { m.exhausted = cmp.Or(m.exhausted, why) })
		}
	}
}

func (m *meter) account(returns record.LoadReturns, example string) {
	m.locked(func() {
		m.returns.Add(returns)
		m.example = cmp.Or(m.example, example)
	})
}

// hear counts what minions have sent again, and what they could not simulate.
func (m *meter) hear(resent, lacked map[string]int) {
	m.totals.addResent(resent)
	m.locked(func() {
		addCounts(m.resent, resent)
		addCounts(m.lacked, lacked)
	})
}

func (m *meter) resends() (n int) {
	m.locked(func() { n = sumOf(m.resent) })
	return n
}

// tick returns the stage's operations, and moves their windows on.
func (m *meter) tick(now time.Time) (all []OperationStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ticks++
	for _, name := range m.names {
		s := m.series[name]
		if s.stage.empty() && len(s.inFlight) == 0 {
			continue
		}
		status := OperationStatus{
			LoadQuantiles: s.stage.quantiles(), Recent: s.recent.turn(name), Window: time.Duration(min(m.ticks, windowTicks)) * tickInterval,
			Total: m.totals.add(record.LoadCounts{Name: name}), InFlight: len(s.inFlight),
		}
		for due := range s.inFlight {
			status.Oldest = max(status.Oldest, now.Sub(*due))
		}
		all = append(all, status)
	}
	return all
}

// takeInterval returns the operations since its last call.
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

// keptComplaints is how many of an operation's go into the record.
const keptComplaints = 5

func (m *meter) sumUp(summary *record.LoadStage) {
	m.each(func(s *series) {
		encoded, _ := s.stage.latencies.Encode(hdr.V2CompressedEncodingCookieBase) // It fails only for another format.
		op := record.LoadOperation{LoadCounts: s.stage.LoadCounts, Histogram: string(encoded), Failure: s.failure, Error: s.firstError}
		for _, shape := range slices.Sorted(maps.Keys(s.complaints)) {
			op.Complaints = append(op.Complaints, *s.complaints[shape])
		}
		slices.SortStableFunc(op.Complaints, func(a, b record.LoadComplaint) int { return b.Count - a.Count })
		op.Complaints = op.Complaints[:min(len(op.Complaints), keptComplaints)]
		summary.Operations = append(summary.Operations, op)
	})
	m.locked(func() {
		summary.Returns, summary.Example, summary.Exhausted = m.returns, m.example, m.exhausted
		summary.Resent, summary.Lacked, summary.Polled = maps.Clone(m.resent), maps.Clone(m.lacked), m.polled
	})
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
