package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("returns", "2 returns", "job 1 from db", func(sound bool) result.Check {
	s := checking("salt: {tgt: '*', fun: test.ping}", "returns: {step: s}").cut(record.Drops, "db").publish("1", "web", "db").answer("1", "web", "")
	if sound {
		s.answer("1", "db", "")
	}
	return s.heal().end("s").verdict("c")
})
