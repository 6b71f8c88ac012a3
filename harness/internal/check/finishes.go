package check

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Finishes wants no command to hang.
type Finishes struct{ OfResults }

// About implements document.Kind.
func (*Finishes) About() document.About {
	return document.About{Name: "finishes", Doc: "No command of the step was killed at its deadline. Set that far above what the command takes."}
}

func (*Finishes) resultSteps() []string { return nil }

func (*Finishes) doesWithoutResult() bool { return true }

func (c *Finishes) chart() timeline.Subject { return draw("", timeline.Traffic, timeline.CPU) }

// judge takes a command that outlived its deadline for hung, unless the machine was starved meanwhile.
func (c *Finishes) judge(j judge, _ string) result.Check {
	ran := 0
	for op := range j.commands(c.Step) {
		if ran++; !op.TimedOut {
			continue
		}
		text := fmt.Sprintf("`%s` had not ended after %s", op.Command, j.stepOf(op.Operation).Deadline)
		var cpu []string
		for _, node := range j.daemons() {
			if activity := record.ActivityOf(j.entries.Before(op.position), node, op.ended-op.Took); activity.Starved {
				return inconclusive("%s, but the machine was starved\n%s", text, op.Output)
			} else if activity.Samples > 1 {
				cpu = append(cpu, fmt.Sprintf("%s at %.0f%% CPU", node, 100*activity.Share))
			}
		}
		if len(cpu) == 0 {
			return inconclusive("%s, and no daemon was sampled meanwhile\n%s", text, op.Output)
		}
		return fail("%s, with %s\n%s", text, strings.Join(cpu, ", "), op.Output)
	}
	if ran == 0 {
		return inconclusive("step %s ran no command", c.Step)
	}
	return pass("%s ended before the deadline", count(ran, "command"))
}
