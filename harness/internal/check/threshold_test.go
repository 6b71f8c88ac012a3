package check_test

import (
	"slices"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("threshold", "was 1 s", "was 3 s", func(sound bool) result.Check {
	checks := judgeLoad(record.LoadSetup{}, goodLevel(100, either(sound, func(*level) {}, slow(1.8, 0.2, 0)))).Checks
	return checks[slices.IndexFunc(checks, func(c result.Check) bool { return c.Name == "ping.p99<2s" })]
})
