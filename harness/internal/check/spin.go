package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// A spin is judged by state, not by CPU percentage: on a busy machine a spinning process gets only part of a core.
const (
	spinningShare = 0.9
	fewestGlances = 10
	// A step is sampled only each second.
	fewestSamples = 5
	// Below this part of a core, a runnable process may only have been waiting for one.
	starvedShare = 0.05
)

func (j judge) noIdleSpin() result.Check {
	var watched []string
	for _, node := range j.daemons() {
		glances := j.samples(node, record.Idle)
		if len(glances) == 0 && j.scenario.Disturbs(node) {
			continue
		} else if len(glances) < fewestGlances {
			return inconclusive("%s has %s while idle, and %d are needed", node, count(len(glances), "sample"), fewestGlances)
		}
		for _, process := range glances[0].Processes {
			if c, found := spin(node, process, glances, "while idle"); found {
				return c
			}
		}
		watched = append(watched, node)
	}
	if len(watched) == 0 {
		return skip("no daemon was left running")
	}
	return pass("no process of %s kept running while idle", strings.Join(watched, ", "))
}

// noSpin looks at each process from its first sample on, since the step may be what starts it.
func (j judge) noSpin(c *scenario.NoSpin) result.Check {
	begin, end, ok := j.span(c.During)
	if !ok {
		return notFinished(c.During)
	}
	samples := judge{j.scenario, j.entries[begin:end]}.samples(c.Node, record.Periodic)
	if len(samples) < fewestSamples {
		return inconclusive("%s has %s during step %s, and %d are needed", c.Node, count(len(samples), "sample"), c.During, fewestSamples)
	}
	seen := map[int]bool{}
	for i, sample := range samples[:min(len(samples)/2, len(samples)-fewestSamples)+1] {
		for _, process := range sample.Processes {
			if !seen[process.PID] {
				seen[process.PID] = true
				if verdict, found := spin(c.Node, process, samples[i:], "during step "+c.During); found {
					return verdict
				}
			}
		}
	}
	return pass("no process of %s kept running in %s during step %s", c.Node, count(len(samples), "sample"), c.During)
}

func spin(node string, first record.Process, glances []*record.Sample, when string) (c result.Check, found bool) {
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
		return inconclusive("process %d of %s was runnable %s but got %.0f%% of a core: the machine is starved", first.PID, node, when, 100*share), true
	}
	return fail("process %d of %s (%s) was runnable in %d of %d samples %s, at %.0f%% CPU",
		first.PID, node, first.Command, runnable, len(glances), when, 100*share), true
}
