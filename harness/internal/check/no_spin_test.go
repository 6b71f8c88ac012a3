package check_test

import (
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("no-spin", "in 10 samples", "runnable in 10 of 10", func(sound bool) result.Check {
	s := checking("idle: 10s", "no-spin: {node: master, during: s}")
	for range 10 {
		s.now, s.cpu = s.now+time.Second, s.cpu+either(sound, 0, time.Second)
		s.sample(record.Sample{}, record.Process{PID: 7, Command: "salt-master", State: either(sound, "S", "R"), CPU: s.cpu})
	}
	return s.end("s").verdict("c")
})
