package check

import "github.com/saltsim/saltsim/reports/x/result"

// spaceDoubt gives what withholds every verdict from a site that ran out of space. From then on Salt loses keys, jobs
// and log lines through no fault of its own, and nothing says when that began.
func (j judge) spaceDoubt() func(result.Check) result.Check {
	for _, gap := range j.gaps() {
		if gap.OutOfSpace {
			return func(result.Check) result.Check { return inconclusive("%s: %s", gap.Node, gap.Reason) }
		}
	}
	return func(c result.Check) result.Check { return c }
}
