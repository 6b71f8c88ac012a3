package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// NoIdleSpin names a standard check.
const NoIdleSpin = "no-idle-spin"

var noIdleSpin = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, Waivable: true, About: document.About{
		Name: NoIdleSpin, Doc: "No process was runnable in 90% of the samples taken after the last step. Not under load.",
	}},
	judge: judge.noIdleSpin,
}

func (j judge) noIdleSpin() result.Check {
	if j.scenario.Needs.SumsOnly {
		return result.Check{}
	}
	var watched []string
	for _, node := range j.daemons() {
		samples := j.samples(node, record.Idle)
		if len(samples) == 0 && j.scenario.Disturbs(node) {
			continue
		} else if len(samples) < fewestIdleSamples {
			return inconclusive("%s has %s while idle, and %d are needed", node, count(len(samples), "sample"), fewestIdleSamples)
		}
		if c, found := firstSpin(node, slices.Values(samples), 1, "while idle"); found {
			return c
		}
		watched = append(watched, node)
	}
	if len(watched) == 0 {
		return skip("no daemon was left running")
	}
	return pass("no process of %s kept running while idle", strings.Join(watched, ", "))
}
