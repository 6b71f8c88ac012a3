package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("no-residue", "and 12 after", "where it may gain 2", func(sound bool) result.Check {
	s := checking("shell: x", "no-residue: {node: master, of: threads, after: s, limit: 2}")
	s.sample(record.Sample{Purpose: record.Before, Step: "s"}, record.Process{Threads: 10})
	return s.sample(record.Sample{Purpose: record.After, Step: "s"}, record.Process{Threads: either(sound, 12, 13)}).end("s").verdict("c")
})
