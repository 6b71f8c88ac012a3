package check_test

import (
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("no-tracebacks", "no daemon logged", "master logged a traceback: master KeyError in master.run", func(sound bool) result.Check {
	s := checking("idle: 1s", "no-tracebacks: {except: ['* ImportError in *']}").end("s")
	s.add(record.Entry{Notice: &record.Notice{Node: "master", Trace: either(sound, "master ImportError in cache.load", "master KeyError in master.run")}})
	for _, node := range []string{"master", "api", "minion"} {
		s.add(record.Entry{LogMatches: &record.LogMatches{Check: scenario.TracebacksOf(node)}})
	}
	return s.verdict("c")
})
