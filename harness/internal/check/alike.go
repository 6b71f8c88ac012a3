package check

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// How far virtual minions may be from real ones, as a share of the real ones' figure.
const (
	requestTolerance = 0.10
	cpuTolerance     = 0.20
	// leastComparedCPU is where the noise between two turns, up to about 150 ms, falls below the tolerance.
	leastComparedCPU = time.Second
)

// Alike compares the two sides of calibrate steps.
type Alike struct {
	OfStep
	readsNoResults
	In string `yaml:"in,required" oneof:"requests cpu outcome" doc:"Requests may differ by 10%, the master's CPU time by 20%, and the outcome not at all."`
}

// About implements document.Kind.
func (*Alike) About() document.About {
	return document.About{Name: "alike", Doc: "In a `calibrate` step, or summed over a group of them, virtual minions cost the master what real ones do. " +
		"Under a second of CPU time is not compared."}
}

// DefaultName implements scenario.Named.
func (c *Alike) DefaultName() string { return c.Step + ":" + c.In }

// Validate implements scenario.Condition.
func (*Alike) Validate(*scenario.Validator, *scenario.Check) {}

// Need implements scenario.Condition.
func (*Alike) Need(*scenario.Needs, *scenario.Check) {}

func (*Alike) chart() timeline.Subject { return draw("", timeline.CPU) }

func (j judge) calibrations() []*record.Calibration {
	return pick(j.entries, func(e record.Entry) *record.Calibration { return e.Calibration })
}

func (c *Alike) judge(j judge, _ string) result.Check {
	var sides [2]record.Expense
	for i := range sides {
		sides[i] = record.Expense{Requests: map[string]int{}, Outcome: map[string]int{}}
	}
	for _, one := range j.calibrations() {
		if j.within(c.Step)[one.Step] {
			addExpense(&sides[0], one.Real)
			addExpense(&sides[1], one.Virtual)
		}
	}
	real, virtual := sides[0], sides[1]
	switch {
	case j.end(c.Step) == nil:
		return notFinished(c.Step)
	case real.Total() == 0:
		return inconclusive("the master logged no request of a real minion in step %s", c.Step)
	case c.In == "requests":
		off := float64(virtual.Total()-real.Total()) / float64(real.Total())
		text := fmt.Sprintf("real minions made %s and virtual ones %d (%+.0f%%)", count(real.Total(), "request"), virtual.Total(), 100*off)
		if math.Abs(off) <= requestTolerance {
			return pass("%s", text)
		}
		return fail("%s\n%s", text, sideBySide(real.Requests, virtual.Requests))
	case c.In == "outcome" && maps.Equal(real.Outcome, virtual.Outcome):
		return pass("both had %s", listCounts(real.Outcome))
	case c.In == "outcome":
		return fail("real minions had %s; virtual ones had %s", listCounts(real.Outcome), listCounts(virtual.Outcome))
	}
	text := fmt.Sprintf("the master spent %s on real minions and %s on virtual ones", result.Latency(real.CPU.Seconds()), result.Latency(virtual.CPU.Seconds()))
	if max(real.CPU, virtual.CPU) < leastComparedCPU {
		return skip("%s, which is too little to compare alone", text)
	}
	off := (virtual.CPU - real.CPU).Seconds() / max(real.CPU, time.Millisecond).Seconds()
	return judged(math.Abs(off) <= cpuTolerance, "%s (%+.0f%%)", text, 100*off)
}

func addExpense(sum *record.Expense, more record.Expense) {
	sum.CPU += more.CPU
	for cmd, n := range more.Requests {
		sum.Requests[cmd] += n
	}
	for what, n := range more.Outcome {
		sum.Outcome[what] += n
	}
}

func listCounts(counts map[string]int) string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(what, ": ", counts[what]))
	}
	return strings.Join(parts, ", ")
}

func sideBySide(real, virtual map[string]int) string {
	all := maps.Clone(real)
	maps.Copy(all, virtual)
	var lines []string
	for _, cmd := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, fmt.Sprintf("%s: %d real, %d virtual", cmd, real[cmd], virtual[cmd]))
	}
	return strings.Join(lines, "\n")
}

// addCalibration completes an outcome with the figures of its calibrate steps.
func (j judge) addCalibration(outcome *result.Scenario, transport string) {
	side := func(e record.Expense) result.CalibrationSide {
		return result.CalibrationSide{Requests: e.Total(), ByCommand: e.Requests, CPUSeconds: e.CPU.Seconds(), Outcome: e.Outcome}
	}
	for _, c := range j.calibrations() {
		outcome.Minions = c.Minions
		outcome.Calibration = append(outcome.Calibration, result.Calibration{Step: c.Step, Transport: transport, Real: side(c.Real), Virtual: side(c.Virtual)})
	}
}
