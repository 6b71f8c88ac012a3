package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

var topicOfMeasure = map[scenario.Measure]timeline.Topic{
	scenario.Memory: timeline.Memory, scenario.CPU: timeline.CPU, scenario.Connections: timeline.Kinds,
	scenario.Descriptors: timeline.Kinds, scenario.Sockets: timeline.Kinds,
	scenario.Threads: timeline.Threads, scenario.Processes: timeline.Census, scenario.Zombies: timeline.Census,
	scenario.CacheFiles: timeline.CacheFiles, scenario.CacheBytes: timeline.CacheBytes,
}

// OfMeasure is embedded by a kind that judges something that a daemon has more or less of.
type OfMeasure struct {
	scenario.Place
	readsNoResults
	Node string `yaml:"node,required" doc:"The daemon."`
	scenario.Gauge
}

// Validate implements scenario.Condition.
func (c *OfMeasure) Validate(v *scenario.Validator, check *scenario.Check) {
	v.Daemon(check.Line, c.Node)
	v.Gauge(check.Line, c.Node, c.Gauge)
	requirePlayedOnce(v, check)
}

func (c *OfMeasure) chart() timeline.Subject { return draw(c.Node, topicOfMeasure[c.Of]) }

// requirePlayedOnce refuses to measure around a step that a group repeats.
func requirePlayedOnce(v *scenario.Validator, check *scenario.Check) {
	step := v.Step(check.Step())
	for _, group := range v.Around(step) {
		if group != step && group.Repeat != nil {
			v.Problem(check.Line, "%s cannot judge step %s, which is repeated as part of %s; judge that", check.Condition.About().Name, step.Name, group.Name)
		}
	}
}

// marks returns a node's samples from before, amid and after a step.
func (j judge) marks(node, step string) (marks []*record.Sample, ok bool) {
	marks = j.samplesAt(node, record.Mark, step)
	return marks, len(marks) == 3 && marks[0].Done < marks[1].Done && marks[1].Done < marks[2].Done
}

func (j judge) samplesAt(node string, purpose record.Purpose, step string) []*record.Sample {
	return slices.DeleteFunc(j.samples(node, purpose), func(s *record.Sample) bool { return s.Step != step })
}

func notMeasured(node, step string) result.Check {
	return inconclusive("%s was not measured before, amid and after step %s", node, step)
}

// doubtsMarks also refuses a step that stalled, since what came after was not done under the same conditions.
func (j judge) doubtsMarks(node, step string, g scenario.Gauge, marks []*record.Sample) (doubt result.Check, found bool) {
	for _, stall := range pick(j.entries, func(e record.Entry) *record.Stall { return e.Stall }) {
		if j.within(step)[stall.Step] {
			return inconclusive("step %s stalled at %d of %d, so growth over it says nothing", stall.Step, stall.Done, stall.Want), true
		}
	}
	return j.unmeasured(node, g, marks...)
}

// unmeasured gives the verdict for samples that lack a measure.
func (j judge) unmeasured(node string, g scenario.Gauge, samples ...*record.Sample) (doubt result.Check, found bool) {
	for _, s := range samples {
		switch of := g.Of; {
		case g.FindsNothing(s):
			return inconclusive("%s: there is no such process", node), true
		case of == scenario.Goroutines && (s.Goroutines == record.Unreported || s.Goroutines == 0 && !j.notesFailures()):
			return skip("%s does not report its %s", node, of), true
		case of == scenario.Goroutines && s.Goroutines == 0, of.IsOfFolder() && s.Cache == nil:
			return inconclusive("the record does not have the %s of %s; play the scenario again", of, node), true
		case of.IsUnread(s):
			return inconclusive("the %s of %s could not be read", of, node), true
		}
	}
	return result.Check{}, false
}

// mostlyIn names the command that gained the most, if the node has several.
func mostlyIn(before, after *record.Sample, of scenario.Measure) string {
	gains := map[string]float64{}
	for _, p := range before.Processes {
		gains[p.Command] -= of.Share(p)
	}
	for _, p := range after.Processes {
		gains[p.Command] += of.Share(p)
	}
	most := ""
	for _, p := range after.Processes {
		if gains[p.Command] > max(0, gains[most]) {
			most = p.Command
		}
	}
	if most == "" || len(gains) == 1 {
		return ""
	}
	return "; most is in " + most
}

func isBytes(of scenario.Measure) bool { return of == scenario.Memory || of == scenario.CacheBytes }

// quantity is a figure with what it is of: "7.0 descriptors", "1.5 MiB of memory".
func quantity(n float64, of scenario.Measure) string {
	if isBytes(of) {
		return figure(n, of) + " of " + string(of)
	}
	if of == scenario.CPU {
		return figure(n, of) + " s of CPU"
	}
	return figure(n, of) + " " + string(of)
}

func figure(n float64, of scenario.Measure) string {
	switch {
	case isBytes(of):
		return result.Memory(uint64(max(0, n)))
	case n == math.Trunc(n):
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.2f", n)
}
