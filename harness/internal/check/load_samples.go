package check

import (
	"math"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
)

// beyondDoubt is the chance below which a few slow operations are not put down to luck.
const beyondDoubt = 0.001

// samplesFor is the fewest values of which one lies above a percentile. With fewer, it is only their maximum.
func samplesFor(percentile float64) int {
	if percentile == 100 {
		return 1
	}
	return int(math.Ceil(100/(100-percentile) - 1e-6))
}

// tooFewFor reports whether an operation's latencies cannot decide a threshold. Few of them still can break a ceiling,
// if so many are above it that a master which keeps to it would hardly ever give them.
func (o *operation) tooFewFor(t *plan.Threshold) bool {
	if o.Count >= samplesFor(t.Percentile) {
		return false
	}
	slow := 0
	for _, bar := range o.latencies.Distribution() {
		if !t.Holds(float64(bar.To) / 1e6) {
			slow += int(bar.Count)
		}
	}
	return !t.IsCeiling() || chanceOfAtLeast(max(slow, o.Failed), o.Count, 1-t.Percentile/100) >= beyondDoubt
}

// chanceOfAtLeast is the upper tail of a binomial distribution.
func chanceOfAtLeast(hits, tries int, each float64) float64 {
	fewer, term := 0.0, math.Pow(1-each, float64(tries))
	for k := range hits {
		fewer += term
		term *= float64(tries-k) / float64(k+1) * each / (1 - each)
	}
	return 1 - fewer
}
