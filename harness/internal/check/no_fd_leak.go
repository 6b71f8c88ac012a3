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
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoFDLeak wants a daemon's descriptors not to grow with a step's operations.
type NoFDLeak struct {
	scenario.Place
	readsNoResults
	Node string `yaml:"node,required" doc:"The daemon."`
	Per  string `yaml:"per,required" doc:"A flood, a wait, or a step with a repeat."`
}

const (
	// leakRate is the gain per operation that, in both halves of a step, makes a leak.
	leakRate = 0.2
	// A gain of up to noise descriptors, or of less than noiseRate per operation, is none.
	noise     = 5
	noiseRate = 0.02
)

// About implements document.Kind.
func (*NoFDLeak) About() document.About {
	return document.About{Name: "no-fd-leak", Doc: "The daemon gained at most 5 descriptors, or under 0.02 per operation, or none in the step's second half. " +
		"It fails at 0.2 per operation in both halves. Under 5 operations, or with a steady gain of 5 or less, it cannot tell."}
}

// Subject implements scenario.Condition.
func (c *NoFDLeak) Subject() string { return c.Per }

// Validate implements scenario.Condition.
func (c *NoFDLeak) Validate(v *scenario.Validator, check *scenario.Check) {
	v.Daemon(check.Line, c.Node)
	if step := v.Step(c.Per); step != nil && (!step.HasHalves || step.IsTimed) && !step.IsRepeated() {
		v.Problem(check.Line, "no-fd-leak needs a flood or a step with a repeat of 2 or more, and %s is neither", step.Name)
	}
	requirePlayedOnce(v, check)
}

// Need implements scenario.Condition.
func (c *NoFDLeak) Need(n *scenario.Needs, _ *scenario.Check) { n.Of(c.Per).Marks = true }

func (c *NoFDLeak) chart() timeline.Subject { return draw(c.Node, timeline.Kinds) }

func (c *NoFDLeak) judge(j judge, _ string) result.Check {
	marks, ok := j.marks(c.Node, c.Per)
	if !ok {
		return notMeasured(c.Node, c.Per)
	}
	if doubt, found := j.doubtsMarks(c.Node, c.Per, scenario.Gauge{Of: scenario.Descriptors}, marks); found {
		return doubt
	}
	noun := j.scenario.Step(c.Per).Unit
	gain := func(from, to int) int { return marks[to].Descriptors() - marks[from].Descriptors() }
	rate := func(from, to int) float64 { return float64(gain(from, to)) / float64(marks[to].Done-marks[from].Done) }
	operations := marks[2].Done
	text := fmt.Sprintf("%s gained %.1f descriptors per %s%s (%d, %d, %d open over %s)",
		c.Node, max(0, rate(0, 2)), noun, byKind(marks[0], marks[2], operations),
		marks[0].Descriptors(), marks[1].Descriptors(), marks[2].Descriptors(), count(operations, noun))
	if gain(0, 2) <= noise && (float64(operations)*leakRate < 1 || rate(0, 2) >= leakRate && gain(1, 2) > 0) {
		return inconclusive("%s, which are too few to tell a leak; it takes %.0f", text, noise/leakRate+1)
	}
	switch growthOf(rate).against(limits{
		isFlat:         func(rate float64) bool { return gain(0, 2) <= noise || rate < noiseRate },
		hasLevelledOff: func(rate float64) bool { return rate <= 0 },
		isLeak:         func(rate float64) bool { return rate >= leakRate },
	}) {
	case flat:
		return pass("%s", text)
	case leaking:
		return fail("%s", text)
	case levelledOff:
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
