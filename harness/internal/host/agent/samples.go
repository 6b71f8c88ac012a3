package agent

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	// Descriptors count as settled once their number has stood for settledLooks looks, or after mostLooks.
	lookInterval = 100 * time.Millisecond
	settledLooks = 4
	mostLooks    = 50
	// The costly count of descriptors by kind comes every kindsEvery seconds, or slower to keep to kindsPerSecond.
	kindsEvery     = 10
	kindsPerSecond = 500
	// No check reads a fleet's own samples, so after the first few they come every fleetEvery seconds.
	firstFleetSamples = 30
	fleetEvery        = 5
)

func (a *Agent) sampleEverySecond() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for n, kindsDue := 1, kindsEvery; ; n++ {
		select {
		case <-a.ctx.Done():
			return
		case <-ticker.C:
		}
		if a.load.pulsing() {
			continue
		}
		detail := probe.Usage
		if n >= kindsDue {
			detail = probe.Kinds
		}
		samples := a.sampleDaemons(detail)
		if detail == probe.Kinds {
			kindsDue = n + max(kindsEvery, descriptorsIn(samples)/kindsPerSecond)
		}
		if shard := a.runningShard(); shard != nil && (n <= firstFleetSamples || n%fleetEvery == 0) {
			samples = append(samples, a.stamp(shard.node, probe.Of([]int{os.Getpid()}, probe.Usage)))
		}
		for _, sample := range samples {
			a.report(record.Entry{Sample: &sample})
		}
	}
}

func descriptorsIn(samples []record.Sample) (total int) {
	for _, sample := range samples {
		total += sample.Descriptors()
	}
	return total
}

// SampleActivity samples the activity of every daemon here.
func (a *Agent) SampleActivity(_ None, samples *[]record.Sample) error {
	*samples = a.sampleDaemons(probe.Activity)
	return nil
}

// Settle waits for the daemons' descriptors to stop changing, and counts them by kind.
func (a *Agent) Settle(_ None, samples *[]record.Sample) error {
	var last map[string]int
	for looks, steady := 0, 0; looks < mostLooks && steady < settledLooks; looks++ {
		time.Sleep(lookInterval)
		counts := map[string]int{}
		for _, sample := range a.sampleDaemons(probe.Usage) {
			counts[sample.Node] = sample.Descriptors()
		}
		if steady++; !maps.Equal(counts, last) {
			last, steady = counts, 0
		}
	}
	*samples = a.sampleDaemons(probe.Kinds)
	return nil
}

// Part selects some of a daemon's processes by a glob for their command and by their account. Either may be empty.
type Part struct {
	Node, Process, Owner string
	// Port, if set, has the connections from or to it counted.
	Port int
}

// SamplePart samples them.
func (a *Agent) SamplePart(part Part, sample *record.Sample) error {
	d, err := a.daemon(part.Node)
	if err != nil {
		return err
	}
	owner, _, err := logIn(part.Owner)
	if err != nil {
		return err
	}
	whole := probe.Below(d.Root, probe.Activity)
	var pids []int
	for _, p := range whole.Processes {
		if (part.Process == "" || pattern.Glob(part.Process, p.Command)) && (owner == nil || probe.RunsAs(p.PID, owner.Uid)) {
			pids = append(pids, p.PID)
		}
	}
	if *sample = a.stamp(part.Node, probe.Of(pids, probe.Kinds)); part.Process == "" && owner == nil {
		sample.CPU = whole.CPU
	}
	if part.Port != 0 {
		sample.Connections, err = probe.ConnectionsOf(pids, part.Port)
	}
	return err
}

func (a *Agent) sampleDaemons(detail probe.Detail) []record.Sample {
	a.mu.Lock()
	daemons := maps.Clone(a.daemons)
	a.mu.Unlock()
	var samples []record.Sample
	for node, d := range daemons {
		select {
		case <-d.Empty:
		default:
			samples = append(samples, a.stamp(node, probe.Below(d.Root, detail)))
		}
	}
	slices.SortFunc(samples, func(a, b record.Sample) int { return strings.Compare(a.Node, b.Node) })
	return samples
}

func (a *Agent) stamp(node string, sample record.Sample) record.Sample {
	sample.Node, sample.Clock = node, time.Since(a.started)
	return sample
}
