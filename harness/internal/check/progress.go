package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Progress wants a step to get as far as it set out to.
type Progress struct{ OfStep }

// About implements document.Kind.
func (*Progress) About() document.About {
	return document.About{Name: "progress", Doc: "A `flood` or a `wait` reached its count, or `until` matched. A stall fails only if the daemons were idle " +
		"(under 5% of a core) or the `clock` ticked on."}
}

// Validate implements scenario.Condition.
func (c *Progress) Validate(v *scenario.Validator, check *scenario.Check) {
	if step := v.Step(c.Step); step != nil && step.Progress == nil && step.Until == nil {
		v.Problem(check.Line, "progress judges a flood, a wait or an until, and step %s is none of them", step.Name)
	}
}

// Need implements scenario.Condition.
func (*Progress) Need(*scenario.Needs, *scenario.Check) {}

func (c *Progress) resultSteps() []string { return []string{c.Step} }

func (c *Progress) chart() timeline.Subject { return draw("", timeline.Traffic, timeline.CPU) }

func (c *Progress) judge(j judge, _ string) result.Check {
	step := j.scenario.Step(c.Step)
	if step.Until != nil {
		want := pattern.Decode(step.Until.JSON())
		return j.eachResult(c.Step, "came to match "+pattern.Show(want), func(op command, got any) string {
			if j.untilMet(op.Operation) {
				return ""
			}
			return fmt.Sprintf("after %s still gave %s", count(*step.Repeat, "run"), pattern.Mismatch(want, got))
		})
	}
	for i, entry := range j.entries.Of(record.Others) {
		if entry.Stall != nil && entry.Stall.Step == c.Step {
			return j.stall(step, i, entry)
		}
	}
	end := j.end(c.Step)
	if end == nil {
		return notFinished(c.Step)
	}
	return pass("%s", step.Progress.Reached(end.Done))
}

func (j judge) untilMet(op *record.Operation) bool {
	until := j.stepOf(op).Until
	return until == nil || pattern.Match(until.JSON(), op.Result)
}

// stall is a failure only if nothing was working: a busy daemon may just be slow.
func (j judge) stall(step *scenario.Step, position int, entry record.Entry) result.Check {
	stall := entry.Stall
	var stacks strings.Builder
	// Minions first: when one of them is at fault, the master's stacks would crowd it out.
	for _, node := range slices.Backward(j.daemons()) {
		if text, ok := stall.Stacks[node]; ok {
			fmt.Fprintf(&stacks, "%s:\n%s", node, text)
		}
	}
	what := step.Progress.Stalled(stall.Done, stall.Want)
	if stall.Ticks > 0 {
		return fail("%s, then none while %s fired %d times\n%s", what, step.Progress.Clock, stall.Ticks, &stacks)
	}
	what += fmt.Sprintf(", then none for %.0f s", stall.Quiet.Seconds())
	watched := j.daemons()
	if step.Progress.OfMaster {
		watched = []string{j.master()}
	}
	var cpu []string
	for _, node := range watched {
		activity := record.ActivityOf(j.entries.Before(position), node, entry.At-j.scenario.Patience)
		if activity.Samples == 0 && j.scenario.Disturbs(node) {
			continue
		} else if !activity.Idle() {
			return inconclusive("%s, but %s was busy or the machine starved (%.0f%% CPU in %s)\n%s",
				what, node, 100*activity.Share, count(activity.Samples, "sample"), &stacks)
		}
		cpu = append(cpu, fmt.Sprintf("%s at %.1f%% CPU", node, 100*activity.Share))
	}
	what += " with " + strings.Join(cpu, ", ")
	if end := j.end(step.Name); end != nil && end.Done > stall.Done {
		what += "; it revived when the fault ended"
	}
	return fail("%s\n%s", what, &stacks)
}
