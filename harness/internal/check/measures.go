package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

var topicOfMeasure = map[scenario.Measure]timeline.Topic{
	scenario.Memory: timeline.Memory, scenario.Descriptors: timeline.Kinds, scenario.Sockets: timeline.Kinds,
	scenario.Threads: timeline.Threads, scenario.Processes: timeline.Census, scenario.Zombies: timeline.Census,
	scenario.CacheFiles: timeline.CacheFiles, scenario.CacheBytes: timeline.CacheBytes,
}

// OfMeasure is embedded by a kind that judges something that a daemon has more or less of.
type OfMeasure struct {
	scenario.Place
	readsNoResults
	Node string           `yaml:"node,required" doc:"The daemon."`
	Of   scenario.Measure `yaml:"of,required" doc:"A [measure](scenarios.md#measures)."`
}

// Validate implements scenario.Condition.
func (c *OfMeasure) Validate(v *scenario.Validator, check *scenario.Check) {
	v.Daemon(check.Line, c.Node)
	var known []string
	for _, measure := range scenario.Measures {
		known = append(known, string(measure))
	}
	v.OneOf(check.Line, "measure", string(c.Of), known)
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
func (j judge) doubtsMarks(node, step string, of scenario.Measure, marks []*record.Sample) (doubt result.Check, found bool) {
	for _, stall := range pick(j.entries, func(e record.Entry) *record.Stall { return e.Stall }) {
		if j.within(step)[stall.Step] {
			return inconclusive("step %s stalled at %d of %d, so growth over it says nothing", stall.Step, stall.Done, stall.Want), true
		}
	}
	return j.unmeasured(node, of, marks...)
}

// unmeasured gives the verdict for samples that lack a measure.
func (j judge) unmeasured(node string, of scenario.Measure, samples ...*record.Sample) (doubt result.Check, found bool) {
	for _, s := range samples {
		unread := func(p record.Process) bool {
			return of == scenario.Memory && p.MemoryUnread || (of == scenario.Descriptors || of == scenario.Sockets) && p.DescriptorsUnread
		}
		switch {
		case of == scenario.Goroutines && (s.Goroutines == record.Unreported || s.Goroutines == 0 && !j.notesFailures()):
			return skip("%s does not report its %s", node, of), true
		case of == scenario.Goroutines && s.Goroutines == 0, (of == scenario.CacheFiles || of == scenario.CacheBytes) && s.Cache == nil:
			return inconclusive("the record does not have the %s of %s; play the scenario again", of, node), true
		case slices.ContainsFunc(s.Processes, unread), of == scenario.Memory && level(s, of) == 0:
			return inconclusive("the %s of %s could not be read", of, node), true
		}
	}
	return result.Check{}, false
}

func level(s *record.Sample, of scenario.Measure) (total float64) {
	switch {
	case of == scenario.Goroutines:
		return float64(s.Goroutines)
	case of == scenario.Sockets:
		return float64(s.Kinds["socket"])
	case of == scenario.CacheFiles && s.Cache != nil:
		return float64(s.Cache.Files)
	case of == scenario.CacheBytes && s.Cache != nil:
		return float64(s.Cache.Bytes)
	}
	for _, p := range s.Processes {
		total += share(p, of)
	}
	return total
}

// share is one process's part of a measure. Sockets are not counted by process, so descriptors stand in for them.
func share(p record.Process, of scenario.Measure) float64 {
	switch {
	case of == scenario.Memory:
		return float64(cmp.Or(p.Anonymous, p.PSS))
	case of == scenario.Descriptors || of == scenario.Sockets:
		return float64(p.Descriptors)
	case of == scenario.Threads:
		return float64(p.Threads)
	case of == scenario.Processes || of == scenario.Zombies && p.State == "Z":
		return 1
	}
	return 0
}

// mostlyIn names the command that gained the most, if the node has several.
func mostlyIn(before, after *record.Sample, of scenario.Measure) string {
	gains := map[string]float64{}
	for _, p := range before.Processes {
		gains[p.Command] -= share(p, of)
	}
	for _, p := range after.Processes {
		gains[p.Command] += share(p, of)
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
