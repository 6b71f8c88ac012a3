package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// memoryNoise is what a heap gains or loses without meaning anything, and heapNoise the same as a part of its size.
	memoryNoise = 4 << 20
	heapNoise   = 0.05
	// fewestPoints is how many samples each half of a process's life needs.
	fewestPoints = 5
)

type point struct {
	at    time.Duration
	value float64
}

// trend is how one process grew once it had warmed up.
type trend struct {
	process record.Process
	span    time.Duration
	// perHour is its steady growth.
	perHour, noise float64
}

// growthThreshold judges each process of a daemon over its own life, so that one which Salt recycles is not a drop or a leap.
func growthThreshold(t *plan.Threshold, s stage) result.Check {
	trends := trendsOf(t, changesOf(stretch{s}.phase(false), t.Subject))
	if len(trends) == 0 {
		return inconclusive("%s has too few samples to show growth; run for longer", t.Subject)
	}
	gains := func(one trend) bool { return !t.Holds(one.perHour) && one.perHour*one.span.Hours()/2 > one.noise }
	if at := slices.IndexFunc(trends, gains); at >= 0 {
		return fail("%s", trends[at].describe(t))
	}
	// A pass needs time enough for growth at the limit to have stood out.
	needs := func(one trend) time.Duration {
		return time.Duration(min(1e3, ratio(2*one.noise, t.Limit)) * float64(time.Hour))
	}
	longest := slices.MaxFunc(trends, func(a, b trend) int { return cmp.Or(cmp.Compare(a.span, b.span), cmp.Compare(a.noise, b.noise)) })
	if needs(longest) > longest.span {
		return inconclusive("growth at the limit would not show in %s; run for %s or more",
			s.Duration.Round(time.Second), (needs(longest)*4/3).Truncate(time.Minute)+time.Minute)
	}
	told := slices.DeleteFunc(trends, func(one trend) bool { return needs(one) > one.span })
	return pass("of %d watched long enough, the most: %s", len(told), told[0].describe(t))
}

// trendsOf returns the steepest first.
func trendsOf(t *plan.Threshold, changes []change) []trend {
	points, processes := map[int][]point{}, map[int]record.Process{}
	for _, c := range changes {
		for _, p := range c.after.Processes {
			value := float64(p.Descriptors)
			if t.Unit == plan.BytesPerHour {
				value = float64(cmp.Or(p.Anonymous, p.PSS))
			}
			points[p.PID], processes[p.PID] = append(points[p.PID], point{c.after.Clock, value}), p
		}
	}
	var trends []trend
	for _, pid := range slices.Sorted(maps.Keys(points)) {
		life := points[pid]
		born, last := life[0].at, life[len(life)-1].at
		warm := born + (last-born)/4
		first, second := between(life, warm, (warm+last)/2), between(life, (warm+last)/2, last)
		if len(first) < fewestPoints || len(second) < fewestPoints {
			continue
		}
		one := trend{process: processes[pid], span: last - warm, perHour: growth{first: slope(first), second: slope(second)}.steady(), noise: noise}
		if t.Unit == plan.BytesPerHour {
			one.noise = max(memoryNoise, heapNoise*first[0].value)
		}
		trends = append(trends, one)
	}
	slices.SortStableFunc(trends, func(a, b trend) int { return cmp.Compare(b.perHour, a.perHour) })
	return trends
}

func between(points []point, from, to time.Duration) []point {
	return slices.DeleteFunc(slices.Clone(points), func(p point) bool { return p.at < from || p.at > to })
}

// slope is the median of those between all pairs (Theil and Sen's), which a burst of work does not tilt.
func slope(points []point) (perHour float64) {
	var slopes []float64
	for i, a := range points {
		for _, b := range points[i+1:] {
			slopes = append(slopes, ratio(b.value-a.value, (b.at-a.at).Hours()))
		}
	}
	slices.Sort(slopes)
	return slopes[len(slopes)/2]
}

func (one trend) describe(t *plan.Threshold) string {
	gain := fmt.Sprintf("%.1f descriptors", max(0, one.perHour))
	if t.Unit == plan.BytesPerHour {
		gain = result.Memory(uint64(max(0, one.perHour)))
	}
	return fmt.Sprintf("process %d of %s (%s) gained %s an hour over %s", one.process.PID, t.Subject, one.process.Command, gain, one.span.Round(time.Second))
}
