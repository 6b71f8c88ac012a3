package check

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// StepsRan names a standard check.
const StepsRan = "steps-ran"

var stepsRan = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, About: document.About{
		Name: StepsRan, Doc: "There was something to play or check, every step ended, every command gave a result, and every fault took effect.",
	}},
	judge: judge.stepsRan,
}

func (j judge) stepsRan() result.Check {
	if problem := j.problem(); problem != "" {
		return inconclusive("%s", problem)
	}
	// These cast doubt even where no check of the scenario looks.
	for _, entry := range j.entries.Of(record.Operations | record.Others) {
		if entry.Stall != nil && !j.judgesProgressOf(entry.Stall.Step) {
			return inconclusive("step %s stalled at %d of %d", entry.Stall.Step, entry.Stall.Done, entry.Stall.Want)
		} else if op := entry.Operation; op != nil && op.TimedOut {
			return inconclusive("step %s: `%s` was killed at its deadline", op.Step, op.Command)
		} else if op != nil && op.Result == nil && !isError(op.Status, j.stepOf(op)) && !j.expectsNoResult(op.Step) {
			return inconclusive("step %s: `%s` gave no result and status %d\n%s", op.Step, op.Command, op.Status, op.Output)
		} else if op != nil && !j.judgesProgressOf(op.Step) && !j.untilMet(op) {
			last := pattern.Mismatch(pattern.Decode(j.stepOf(op).Until.JSON()), pattern.Decode(op.Result))
			return inconclusive("step %s: `%s` never gave what until asks for; the last time it gave %v", op.Step, op.Command, last)
		} else if fault := entry.Fault; fault != nil && fault.End && !fault.Fired {
			return inconclusive("the fault %s of step %s never took effect", fault.Kind, fault.Step)
		}
	}
	if len(j.scenario.Steps)+len(j.scenario.Checks) == 0 {
		return inconclusive("the scenario has no step to play and no check of its own")
	}
	return pass("ran %s", count(len(j.scenario.AllSteps()), "step"))
}

func (j judge) judgesProgressOf(step string) bool {
	return slices.ContainsFunc(j.scenario.Checks, func(c scenario.Check) bool {
		_, isProgress := c.Condition.(*Progress)
		return isProgress && c.Step() == step
	})
}

// resultless is a kind that may judge a command which gives no result.
type resultless interface{ doesWithoutResult() bool }

func (j judge) expectsNoResult(step string) bool {
	return j.scenario.MayFail(j.scenario.Step(step)) || slices.ContainsFunc(j.scenario.Checks, func(c scenario.Check) bool {
		kind, ok := c.Condition.(resultless)
		return ok && kind.doesWithoutResult() && j.within(c.Step())[step]
	})
}
