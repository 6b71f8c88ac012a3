package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("few-connects", "0.01 connects", "1.00 connects", func(sound bool) result.Check {
	s := checking("idle: 1s", "few-connects: {during: s}")
	for range 100 {
		s.add(record.Entry{Event: &record.Event{Tag: "a"}})
	}
	return s.add(record.Entry{Connects: &record.Connects{Step: "s", Count: either(sound, 1, 100)}}).end("s").verdict("c")
})
