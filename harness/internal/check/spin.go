package check

import (
	"iter"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// A spin is judged by state, not by CPU percentage: on a busy machine a spinning process gets only part of a core.
const (
	spinningShare     = 0.9
	fewestIdleSamples = 10
	// A step is sampled only each second.
	fewestSamples = 5
	// Below this part of a core, a runnable process may only have been waiting for one.
	starvedShare = 0.05
)

// suspect is a process from the sample in which it was first seen.
type suspect struct {
	first, last      record.Process
	since            time.Duration
	missed, runnable int
}

// firstSpin judges the processes that are in any of the first few samples.
func firstSpin(node string, samples iter.Seq[*record.Sample], few int, when string) (c result.Check, found bool) {
	var suspects []*suspect
	var until time.Duration
	byPID, total := map[int]*suspect{}, 0
	for sample := range samples {
		for _, process := range sample.Processes {
			if byPID[process.PID] == nil && total < few {
				byPID[process.PID] = &suspect{first: process, since: sample.Clock, missed: total}
				suspects = append(suspects, byPID[process.PID])
			}
			if s := byPID[process.PID]; s != nil {
				if s.last = process; process.State == "R" {
					s.runnable++
				}
			}
		}
		total, until = total+1, sample.Clock
	}
	for _, s := range suspects {
		taken := total - s.missed
		if float64(s.runnable) < spinningShare*float64(taken) {
			continue
		}
		share := float64(s.last.CPU-s.first.CPU) / float64(until-s.since)
		if share < starvedShare {
			return inconclusive("process %d of %s was runnable %s but got %.0f%% of a core: the machine is starved", s.first.PID, node, when, 100*share), true
		}
		return fail("process %d of %s (%s) was runnable in %d of %d samples %s, at %.0f%% CPU",
			s.first.PID, node, s.first.Command, s.runnable, taken, when, 100*share), true
	}
	return c, false
}
