package check_test

import (
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("finishes", "ended before the deadline", "had not ended after 5s", func(sound bool) result.Check {
	s := checking("shell: x, deadline: 5s", "finishes: {step: s}").pass(5, 0)
	return s.add(record.Entry{Operation: &record.Operation{Step: "s", TimedOut: !sound, Took: 5 * time.Second}}).end("s").verdict("c")
})
