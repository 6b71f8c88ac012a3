package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("no-fd-leak", "0.0 descriptors per", "1.0 descriptors per", func(sound bool) result.Check {
	s := checking("shell: x, repeat: 40", "no-fd-leak: {node: master, per: s}")
	for done := 0; done <= 40; done += 20 {
		s.sample(record.Sample{Purpose: record.Mark, Step: "s", Done: done}, record.Process{Descriptors: 9 + either(sound, 0, done)})
	}
	return s.end("s").verdict("c")
})
