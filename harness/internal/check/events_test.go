package check_test

import (
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("events", "1 event", "0 events", func(sound bool) result.Check {
	s := checking("idle: 1s", "events: {tag: 'a/*', during: s, exactly: 1}")
	return s.add(record.Entry{Event: &record.Event{Tag: either(sound, "a/b", "b/a")}}).end("s").verdict("c")
})
