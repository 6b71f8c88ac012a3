package shards

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// NewHistogram returns one for latencies in microseconds, as records hold them.
func NewHistogram() *hdr.Histogram { return hdr.New(1, (24 * time.Hour).Microseconds(), 2) }

// Merge judges a swarm by the records of its shards. A record that is given twice, as at two moments, counts once.
func Merge(records []record.Shard) (result.Scenario, error) {
	if len(records) == 0 {
		return result.Scenario{}, errors.New("there is no shard's record to merge")
	}
	runs, err := distinct(records)
	if err != nil {
		return result.Scenario{}, err
	}
	m := sum(runs)
	operations, err := mergeOperations(runs, m.span)
	if err != nil {
		return result.Scenario{}, err
	}
	figures := result.LoadFigures{
		SignIn:     result.LoadSignIn{Minions: m.signedIn, Seconds: m.signIn.Seconds(), PerSecond: rate(m.signedIn, m.signIn)},
		Operations: operations,
		Returns: result.LoadReturns{
			Expected: m.jobs.Received, Delivered: m.jobs.Acknowledged, Lost: m.jobs.Undelivered,
			Unanswered: m.jobs.Received - m.jobs.Acknowledged - m.jobs.Undelivered,
		},
		Generator: m.generator, Resent: m.resent,
	}
	merged := result.Scenario{
		Name: "swarm", Runtime: "swarm", Target: m.Master, Minions: m.signedIn, Seconds: m.span.Seconds(), Checks: m.checks(),
		Load: &result.Load{
			LoadFigures: figures, Lacked: m.lacked, Deployment: m.Master, Stages: []result.LoadStage{}, Timeline: []result.LoadPoint{},
			LeftOut: []string{
				"A swarm sees only the minions' side: a return counts as delivered once the master acknowledges it, and a job that never arrived is not counted.",
				"The master's processes were not sampled, and the generator's figures are those of the busiest shard.",
			},
		},
	}
	var verdicts []result.Verdict
	for _, check := range merged.Checks {
		verdicts = append(verdicts, check.Verdict)
	}
	merged.Verdict = result.Worst(verdicts...)
	return merged, nil
}

// distinct keeps the latest record of each start of each shard, in the order of their starts.
func distinct(records []record.Shard) ([]record.Shard, error) {
	describe := func(s record.Swarm) string {
		return fmt.Sprintf("%d minions named %s* in %d shards on %s", s.Minions, s.Prefix, s.Shards, s.Master)
	}
	for _, r := range records {
		if r.Swarm != records[0].Swarm {
			return nil, fmt.Errorf("the records are of different swarms: %s, and %s", describe(records[0].Swarm), describe(r.Swarm))
		}
	}
	runs := slices.SortedFunc(slices.Values(records), func(a, b record.Shard) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Index, b.Index), cmp.Compare(b.Duration, a.Duration))
	})
	return slices.CompactFunc(runs, func(a, b record.Shard) bool { return a.Index == b.Index && a.Started.Equal(b.Started) }), nil
}

// totals are a swarm's figures. Minions count by the latest start of each shard, and work by all starts.
type totals struct {
	record.Swarm
	latest         map[int]record.Shard
	restarts       int
	span, signIn   time.Duration
	signedIn       int
	disconnects    int
	jobs           record.ShardJobs
	returns        record.LoadCounts
	resent, lacked map[string]int
	// returnFailure is the reason for the first return that failed.
	returnFailure string
	generator     result.LoadGenerator
}

func sum(runs []record.Shard) totals {
	t := totals{Swarm: runs[0].Swarm, latest: map[int]record.Shard{}, resent: map[string]int{}, lacked: map[string]int{}}
	for _, r := range runs {
		t.latest[r.Index] = r
		t.span = max(t.span, r.Started.Add(r.Duration).Sub(runs[0].Started))
		t.jobs.Ignored += r.Jobs.Ignored
		t.jobs.Received += r.Jobs.Received
		t.jobs.Acknowledged += r.Jobs.Acknowledged
		t.jobs.Undelivered += r.Jobs.Undelivered
		for _, operation := range r.Operations {
			if operation.Name == "return" {
				t.returns.Add(operation.LoadCounts)
				t.returnFailure = cmp.Or(t.returnFailure, operation.Failure)
			}
		}
		for cmd, n := range r.Resent {
			t.resent[cmd] += n
		}
		for what, n := range r.Lacked {
			t.lacked[what] += n
		}
		t.disconnects += r.Disconnects
		t.generator.Lag = max(t.generator.Lag, r.Lag.Seconds())
		// Shards may share a machine, so their cores cannot be added up. The busiest stands for all.
		if r.Duration > 0 && r.CPU.Seconds()/r.Duration.Seconds() >= t.generator.CPU {
			t.generator.CPU, t.generator.Cores = r.CPU.Seconds()/r.Duration.Seconds(), r.Cores
		}
	}
	t.restarts = len(runs) - len(t.latest)
	first := slices.MinFunc(slices.Collect(maps.Values(t.latest)), func(a, b record.Shard) int { return a.Started.Compare(b.Started) })
	for _, r := range t.latest {
		t.signedIn += r.SignedIn
		if r.SignedIn > 0 {
			t.signIn = max(t.signIn, r.Started.Add(r.SignIn).Sub(first.Started))
		}
	}
	return t
}

func mergeOperations(runs []record.Shard, span time.Duration) ([]result.LoadOperation, error) {
	counts, latencies := map[string]record.LoadCounts{}, map[string]*hdr.Histogram{}
	for _, r := range runs {
		for _, operation := range r.Operations {
			histogram, err := hdr.Decode([]byte(operation.Histogram))
			if err != nil {
				return nil, fmt.Errorf("the record of shard %d is damaged: the histogram of %s: %w", r.Index, operation.Name, err)
			}
			if latencies[operation.Name] == nil {
				latencies[operation.Name] = NewHistogram()
			}
			latencies[operation.Name].Merge(histogram)
			total := counts[operation.Name]
			total.Add(operation.LoadCounts)
			counts[operation.Name] = total
		}
	}
	operations := []result.LoadOperation{}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		at := func(percentile float64) float64 { return float64(latencies[name].ValueAtPercentile(percentile)) / 1e6 }
		operations = append(operations, result.LoadOperation{
			Name: name, Count: counts[name].Count, Failed: counts[name].Failed, PerSecond: rate(counts[name].Count, span),
			P50: at(50), P95: at(95), P99: at(99), Max: at(100),
		})
	}
	return operations, nil
}

func rate(count int, over time.Duration) float64 {
	if over <= 0 {
		return 0
	}
	return float64(count) / over.Seconds()
}
