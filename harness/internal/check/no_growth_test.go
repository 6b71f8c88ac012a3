package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("no-growth", "levelled off", "where the limit is 1", func(sound bool) result.Check {
	s := checking("shell: x, repeat: 10", "no-growth: {node: master, of: threads, per: s, limit: 1}")
	for i, threads := range []int{10, 40, either(sound, 40, 70)} {
		s.sample(record.Sample{Purpose: record.Mark, Step: "s", Done: 5 * i}, record.Process{Threads: threads})
	}
	return s.end("s").verdict("c")
})
