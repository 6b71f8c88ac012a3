package check_test

import "github.com/saltsim/saltsim/reports/x/result"

var _ = bothWays("all-return", "all 2", "lacked 1 of 2 minions (db)", func(sound bool) result.Check {
	return checking("salt: {tgt: '*', fun: test.ping}", "all-return: {step: s}").
		gave("s", 0, either(sound, `{"web": true, "db": true}`, `{"web": true}`)).verdict("c")
})
