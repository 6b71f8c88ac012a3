package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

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

// operationOf names what a step does many of.
func operationOf(step *scenario.Step) string {
	switch {
	case step.Flood != nil:
		return "return"
	case step.API != nil || step.HTTP != nil:
		return "request"
	case step.Wait != nil:
		return "event"
	case step.Idle != nil:
		return "second"
	case step.IsCommand():
		return "command"
	}
	return "round"
}

func (j judge) noGrowth(c *scenario.NoGrowth) result.Check {
	marks, ok := j.marks(c.Node, c.Per)
	if !ok {
		return notMeasured(c.Node, c.Per)
	}
	if doubt, found := j.doubtsMarks(c.Node, c.Per, c.Of, marks); found {
		return doubt
	}
	step := j.scenario.Step(c.Per)
	operations := func(from, to int) float64 {
		if step.Idle != nil {
			return (marks[to].Clock - marks[from].Clock).Seconds()
		}
		return float64(marks[to].Done - marks[from].Done)
	}
	rate := func(from, to int) float64 {
		return (level(marks[to], c.Of) - level(marks[from], c.Of)) / operations(from, to)
	}
	limit, noun := float64(c.Limit), operationOf(step)
	text := fmt.Sprintf("%s gained %s per %s (%s, %s, %s over %s)", c.Node, quantity(max(0, rate(0, 2)), c.Of), noun,
		figure(level(marks[0], c.Of), c.Of), figure(level(marks[1], c.Of), c.Of), figure(level(marks[2], c.Of), c.Of),
		count(int(math.Round(operations(0, 2))), noun))
	switch {
	case rate(0, 2) <= limit:
		return pass("%s", text)
	case rate(1, 2) <= limit:
		return pass("%s, and levelled off", text)
	case rate(0, 1) > limit:
		return fail("%s, where the limit is %s%s", text, figure(limit, c.Of), mostlyIn(marks[0], marks[2], c.Of))
	}
	return inconclusive("%s, nearly all in the second half, which is neither steady growth nor none", text)
}

func (j judge) noResidue(c *scenario.NoResidue) result.Check {
	before, after := j.samplesAt(c.Node, record.Before, c.Since), j.samplesAt(c.Node, record.After, c.After)
	if len(before) == 0 || len(after) == 0 {
		return inconclusive("%s was not measured before step %s and after step %s", c.Node, c.Since, c.After)
	}
	if doubt, found := j.unmeasured(c.Node, c.Of, before[0], after[0]); found {
		return doubt
	}
	was, is := level(before[0], c.Of), level(after[0], c.Of)
	text := fmt.Sprintf("%s had %s before step %s and %s after step %s", c.Node, quantity(was, c.Of), c.Since, figure(is, c.Of), c.After)
	if is-was > float64(c.Limit) {
		return fail("%s, where it may gain %s%s", text, figure(float64(c.Limit), c.Of), mostlyIn(before[0], after[0], c.Of))
	}
	return pass("%s", text)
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

// quantity is a figure with what it is of: "7.0 descriptors", "1.5 MB of memory".
func quantity(n float64, of scenario.Measure) string {
	if isBytes(of) {
		return figure(n, of) + " of " + string(of)
	}
	return figure(n, of) + " " + string(of)
}

func figure(n float64, of scenario.Measure) string {
	switch {
	case isBytes(of) && n >= 1<<20:
		return fmt.Sprintf("%.1f MB", n/(1<<20))
	case isBytes(of) && n >= 1<<10:
		return fmt.Sprintf("%.1f KB", n/(1<<10))
	case isBytes(of):
		return fmt.Sprintf("%.0f bytes", n)
	case n == math.Trunc(n):
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.2f", n)
}
