package load

import (
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/saltsim/saltsim/reports/x/record"
)

// windowTicks is how many ticks of the clock count as recent.
const windowTicks = 10

// window is an operation over the last ticks.
type window struct {
	latencies *hdr.WindowedHistogram
	counts    [windowTicks]record.LoadCounts
	current   int
}

func newWindow() *window {
	return &window{latencies: hdr.NewWindowed(windowTicks, 1, longestLatency.Microseconds(), 2)}
}

func (w *window) add(counts record.LoadCounts, took time.Duration) {
	w.counts[w.current].Add(counts)
	recordIn(w.latencies.Current, took, counts.Count)
}

// turn sums the window up, and forgets its oldest tick.
func (w *window) turn(name string) record.LoadQuantiles {
	sum := tally{record.LoadCounts{Name: name}, w.latencies.Merge()}
	for _, counts := range w.counts {
		sum.Add(counts)
	}
	recent := sum.quantiles()
	w.latencies.Rotate()
	w.current = (w.current + 1) % windowTicks
	w.counts[w.current] = record.LoadCounts{}
	return recent
}
