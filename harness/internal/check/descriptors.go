package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// leakRate is the gain per operation that, in both halves of a step, makes a leak.
	leakRate = 0.2
	// A gain of up to noise descriptors, or of less than noiseRate per operation, is none.
	noise     = 5
	noiseRate = 0.02
	// Over a whole run each process may open lazyPerProcess more, since Salt's workers connect on first use.
	lazyPerProcess = 24
)

func (j judge) noFDLeak(c *scenario.NoFDLeak) result.Check {
	marks, ok := j.marks(c.Node, c.Per)
	if !ok {
		return notMeasured(c.Node, c.Per)
	}
	if doubt, found := j.doubtsMarks(c.Node, c.Per, scenario.Descriptors, marks); found {
		return doubt
	}
	noun := operationOf(j.scenario.Step(c.Per))
	gain := func(from, to int) int { return marks[to].Descriptors() - marks[from].Descriptors() }
	rate := func(from, to int) float64 { return float64(gain(from, to)) / float64(marks[to].Done-marks[from].Done) }
	operations := marks[2].Done
	text := fmt.Sprintf("%s gained %.1f descriptors per %s%s (%d, %d, %d open over %s)",
		c.Node, max(0, rate(0, 2)), noun, byKind(marks[0], marks[2], operations),
		marks[0].Descriptors(), marks[1].Descriptors(), marks[2].Descriptors(), count(operations, noun))
	switch {
	case gain(0, 2) <= noise && (float64(operations)*leakRate < 1 || rate(0, 2) >= leakRate && gain(1, 2) > 0):
		return inconclusive("%s, which are too few to tell a leak; it takes %.0f", text, noise/leakRate+1)
	case gain(0, 2) <= noise, rate(0, 2) < noiseRate:
		return pass("%s", text)
	case rate(0, 1) >= leakRate && rate(1, 2) >= leakRate:
		return fail("%s", text)
	case gain(1, 2) <= 0:
		return pass("%s, all in the first half", text)
	}
	return inconclusive("%s, which is neither steady growth nor none", text)
}

// byKind lists the kinds that grew, per operation and largest first: ": 4.0 eventfd, 2.0 epoll".
func byKind(before, after *record.Sample, operations int) string {
	gain := func(kind string) int { return after.Kinds[kind] - before.Kinds[kind] }
	kinds := slices.SortedFunc(maps.Keys(after.Kinds), func(a, b string) int {
		return cmp.Or(cmp.Compare(gain(b), gain(a)), cmp.Compare(a, b))
	})
	var parts []string
	for _, kind := range kinds {
		if rate := float64(gain(kind)) / float64(operations); rate >= 0.05 {
			parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%.1f", rate), ".0")+" "+kind)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

func (j judge) descriptorsStable() result.Check {
	var changes []string
	for _, node := range j.daemons() {
		before, after := j.samples(node, record.Baseline), j.samples(node, record.Final)
		if j.scenario.Disturbs(node) && (len(before) == 0 || len(after) == 0) {
			continue
		} else if len(before) == 0 || len(after) == 0 {
			return inconclusive("%s was not measured both before and after the steps", node)
		}
		if doubt, found := j.unmeasured(node, scenario.Descriptors, before[0], after[0]); found {
			return doubt
		}
		change := fmt.Sprintf("%s %d to %d", node, before[0].Descriptors(), after[0].Descriptors())
		if allowed := lazyPerProcess * len(after[0].Processes); after[0].Descriptors()-before[0].Descriptors() > allowed {
			return fail("descriptors grew by more than %d over the run: %s%s", allowed, change, byKind(before[0], after[0], 1))
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return skip("no daemon ran from the first step to the last")
	}
	return pass("open before and after the steps: %s", strings.Join(changes, ", "))
}
