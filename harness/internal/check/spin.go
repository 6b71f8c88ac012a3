package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// A spin is judged by state, not by CPU percentage: on a busy machine a spinning process gets only part of a core.
const (
	spinningShare = 0.9
	fewestGlances = 10
	// Below this part of a core, a runnable process may only have been waiting for one.
	starvedShare = 0.05
)

func (j judge) noIdleSpin() result.Check {
	var watched []string
	for _, node := range j.daemons() {
		glances := j.samples(node, record.Idle)
		if len(glances) == 0 && j.stoppedByStep(node) {
			continue
		} else if len(glances) < fewestGlances {
			return inconclusive("%s has %s while idle, and %d are needed", node, count(len(glances), "sample"), fewestGlances)
		}
		for _, process := range glances[0].Processes {
			if c, found := spin(node, process, glances); found {
				return c
			}
		}
		watched = append(watched, node)
	}
	if len(watched) == 0 {
		return inconclusive("no daemon was watched")
	}
	return pass("no process of %s kept running while idle", strings.Join(watched, ", "))
}

func spin(node string, first record.Process, glances []*record.Sample) (c result.Check, found bool) {
	runnable, last := 0, first
	for _, glance := range glances {
		if i := slices.IndexFunc(glance.Processes, func(p record.Process) bool { return p.PID == first.PID }); i >= 0 {
			if last = glance.Processes[i]; last.State == "R" {
				runnable++
			}
		}
	}
	if float64(runnable) < spinningShare*float64(len(glances)) {
		return c, false
	}
	share := float64(last.CPU-first.CPU) / float64(glances[len(glances)-1].Clock-glances[0].Clock)
	if share < starvedShare {
		return inconclusive("process %d of %s was runnable while idle but got %.0f%% of a core: the machine is starved", first.PID, node, 100*share), true
	}
	return fail("process %d of %s (%s) was runnable in %d of %d samples while idle, at %.0f%% CPU",
		first.PID, node, first.Command, runnable, len(glances), 100*share), true
}
