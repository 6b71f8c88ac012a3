package check

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

var cleanShutdown = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, Waivable: true, About: document.About{
		Name: "clean-shutdown", Doc: "Each daemon ended on SIGTERM without an error, and left no process after 5 s. A helper that has detached, " +
			"such as gpg-agent, does not count.",
	}},
	judge: judge.cleanShutdown,
}

func (j judge) cleanShutdown() result.Check {
	if j.isOfDeployment() {
		return result.Check{}
	}
	stops := pick(j.entries, func(e record.Entry) *record.Stop { return e.Stop })
	for _, stop := range stops {
		var left []string
		for _, p := range stop.Left {
			left = append(left, fmt.Sprintf("%d %s (state %s)", p.PID, p.Command, p.State))
		}
		if stop.Ignored {
			return fail("%s did not end on SIGTERM: %s", stop.Node, strings.Join(left, ", "))
		} else if len(left) > 0 {
			return fail("%s ended but left %d of its processes running: %s", stop.Node, len(left), strings.Join(left, ", "))
		}
	}
	killed := 0
	for _, exit := range j.exits() {
		// Dying of the signal itself is orderly, and Python daemons do.
		if exit.Killed || exit.AtStart {
			killed++
		} else if exit.Asked && exit.Code != 0 && exit.Signal != "SIGTERM" {
			return fail("%s %s when told to stop; its log ends:\n%s", exit.Node, howItEnded(exit), exit.Log)
		}
	}
	if len(stops)+killed < len(j.starts()) {
		return inconclusive("only %d of %d daemons were told to stop", len(stops), len(j.starts())-killed)
	}
	return pass("%s ended on SIGTERM and left no process", count(len(stops), "daemon"))
}
