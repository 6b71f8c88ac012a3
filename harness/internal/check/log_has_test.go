package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("log-has", "step s logged 2 lines", "should have logged 1 to 2", func(sound bool) result.Check {
	found := record.LogMatches{Check: "c", Lines: either(sound, 2, 0)}
	return checking("shell: x", "log-has: {step: s, text: oops, at-most: 2}").end("s").add(record.Entry{LogMatches: &found}).verdict("c")
})
