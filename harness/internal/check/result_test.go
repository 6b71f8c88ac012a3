package check_test

import "github.com/saltsim/saltsim/reports/x/result"

var _ = bothWays("result", "at most 5", "not at most 5", func(sound bool) result.Check {
	return checking("shell: x", "result: {step: s, at-most: 5}").gave("s", 0, either(sound, "5", "6")).verdict("c")
})
