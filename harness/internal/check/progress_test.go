package check_test

import (
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("progress", "3 events", "1 of 3 events", func(sound bool) result.Check {
	s := checking("wait: {event: a, count: 3}", "progress: {step: s}").pass(16, 0)
	if !sound {
		s.add(record.Entry{Stall: &record.Stall{Step: "s", Done: 1, Want: 3, Quiet: 15 * time.Second}})
	}
	return s.add(record.Entry{Step: &record.Step{Name: "s", End: true, Done: either(sound, 3, 1)}}).verdict("c")
})
