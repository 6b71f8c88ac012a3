package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// stage is a stage of a load step, with the intervals that led up to its summary.
type stage struct {
	*record.LoadStage
	step      string
	intervals []interval
	latencies map[string]*hdr.Histogram
}

type interval struct {
	*record.LoadInterval
	at time.Duration
	// daemons are those that were sampled at both ends.
	daemons []change
}

// change is two samples of a daemon, one after the other.
type change struct{ before, after *record.Sample }

// stretch is the stages that a figure is taken over.
type stretch []stage

// serves tells the nodes under test from the minions, real and virtual.
func (j judge) serves(node string) bool {
	role := j.scenario.Nodes[node].Role
	return role != "" && role != scenario.Minion && role != scenario.Fleet
}

// loadStages also gives the intervals that no stage has closed.
func (j judge) loadStages(further []record.Entry) (stages stretch, intervals []interval, err error) {
	latest, fresh := map[string]*record.Sample{}, map[string]change{}
	all := func(yield func(record.Entry) bool) {
		for _, entry := range j.entries.Of(record.Ticks | record.Steps | record.Others) {
			if !yield(entry) {
				return
			}
		}
		slices.Values(further)(yield)
	}
	for entry := range all {
		switch sample, load := entry.Sample, entry.Load; {
		case sample != nil && sample.Purpose == record.Periodic && j.serves(sample.Node):
			if before := latest[sample.Node]; before != nil && before.Clock < sample.Clock {
				fresh[sample.Node] = change{before, sample}
			}
			latest[sample.Node] = sample
		case entry.Step != nil && len(intervals) == 0:
			clear(fresh)
		case load != nil && load.Interval != nil:
			next := interval{LoadInterval: load.Interval, at: entry.At}
			for _, node := range slices.Sorted(maps.Keys(fresh)) {
				next.daemons = append(next.daemons, fresh[node])
			}
			intervals = append(intervals, next)
			clear(fresh)
		case load != nil && load.Stage != nil:
			next := stage{load.Stage, load.Step, intervals, map[string]*hdr.Histogram{}}
			for _, op := range next.Operations {
				if next.latencies[op.Name], err = hdr.Decode([]byte(op.Histogram)); err != nil {
					return nil, nil, fmt.Errorf("the record's histogram of %s: %w", op.Name, err)
				}
			}
			stages, intervals = append(stages, next), nil
		}
	}
	return stages, intervals, nil
}

// of returns the stages of a step, or all of them for "".
func (s stretch) of(step string) stretch {
	return slices.DeleteFunc(slices.Clone(s), func(one stage) bool { return step != "" && one.step != step })
}

func (s stretch) intervals() []interval {
	var all []interval
	for _, one := range s {
		all = append(all, one.intervals...)
	}
	return all
}

// phase returns the intervals of the sign-in, or those of the operations. A ramp does both at once.
func (s stretch) phase(signingIn bool) []interval {
	chosen := slices.DeleteFunc(s.intervals(), func(i interval) bool { return i.SigningIn != signingIn })
	if lengthOf(chosen) < time.Second {
		return s.intervals()
	}
	return chosen
}

func lengthOf(intervals []interval) (length time.Duration) {
	for _, i := range intervals {
		length += i.Length
	}
	return length
}

func longestLag(intervals []interval) (lag time.Duration) {
	for _, i := range intervals {
		lag = max(lag, i.Lag)
	}
	return lag
}

func (s stretch) returns() (returns record.LoadReturns, example string) {
	for _, one := range s {
		returns.Add(one.Returns)
		example = cmp.Or(example, one.Example)
	}
	return returns, example
}

// sum adds up, by name, one of the stages' counts.
func (s stretch) sum(of func(stage) map[string]int) (sums map[string]int, total int) {
	for _, one := range s {
		for name, n := range of(one) {
			if sums == nil {
				sums = map[string]int{}
			}
			sums[name], total = sums[name]+n, total+n
		}
	}
	return sums, total
}

func (s stretch) resent() (byCommand map[string]int, total int) {
	return s.sum(func(one stage) map[string]int { return one.Resent })
}

// operation is one operation over a stretch.
type operation struct {
	record.LoadCounts
	latencies           *hdr.Histogram
	failure, firstError string
	// seconds is the length of the stages that it was part of.
	seconds float64
}

// operations are in the order of their first appearance.
func (s stretch) operations() []*operation {
	var all []*operation
	for _, one := range s {
		for _, op := range one.Operations {
			at := slices.IndexFunc(all, func(o *operation) bool { return o.Name == op.Name })
			if at < 0 {
				at, all = len(all), append(all, &operation{LoadCounts: record.LoadCounts{Name: op.Name}, latencies: one.latencies[op.Name].Clone()})
			} else {
				all[at].latencies.Merge(one.latencies[op.Name])
			}
			all[at].Add(op.LoadCounts)
			all[at].failure = cmp.Or(all[at].failure, op.Failure)
			all[at].firstError = cmp.Or(all[at].firstError, op.Error)
			all[at].seconds += one.secondsOf(op.Name)
		}
	}
	return all
}

func (s stretch) operation(name string) *operation {
	for _, op := range s.operations() {
		if op.Name == name {
			return op
		}
	}
	return &operation{LoadCounts: record.LoadCounts{Name: name}}
}

func (o *operation) percentile(p float64) float64 {
	return (time.Duration(o.latencies.ValueAtPercentile(p)) * time.Microsecond).Seconds()
}

// due is how many were to be started.
func (o *operation) due() int { return o.Count + o.Dropped + o.Skipped }

func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

// used is the CPU time between the samples. A daemon that was started again counts from zero.
func (c change) used() time.Duration {
	if len(c.before.Processes) > 0 && c.after.CPU < c.before.CPU && processIn(c.after, c.before.Processes[0].PID) == nil {
		return c.after.CPU
	}
	return max(0, c.after.CPU-c.before.CPU)
}

func (c change) usedBy(process record.Process) time.Duration {
	if earlier := processIn(c.before, process.PID); earlier != nil {
		return max(0, process.CPU-earlier.CPU)
	}
	return process.CPU
}

func processIn(sample *record.Sample, pid int) *record.Process {
	if at := slices.IndexFunc(sample.Processes, func(p record.Process) bool { return p.PID == pid }); at >= 0 {
		return &sample.Processes[at]
	}
	return nil
}
