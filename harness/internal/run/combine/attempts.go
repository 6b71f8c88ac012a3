package combine

import "github.com/saltsim/saltsim/reports/x/result"

// Attempts holds the verdicts of one scenario's attempts on one target.
type Attempts []result.Verdict

// Count is how many attempts had a verdict.
func (a Attempts) Count(verdict result.Verdict) (n int) {
	for _, v := range a {
		if v == verdict {
			n++
		}
	}
	return n
}

// Verdict is the worst, or a skip if all were skipped.
func (a Attempts) Verdict() result.Verdict {
	if a.Count(result.Skip) == len(a) {
		return result.Skip
	}
	return result.Worst(a...)
}
