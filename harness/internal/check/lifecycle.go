package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

func (j judge) signedIn() (virtual, daemons int) {
	seen := map[string]bool{}
	for _, entry := range j.entries.Of(record.Readies) {
		ready := entry.Ready
		switch {
		case seen[ready.Minion]:
		case ready.Virtual:
			virtual++
		default:
			daemons++
		}
		seen[ready.Minion] = true
	}
	return virtual, daemons
}

func (j judge) cameUp() bool {
	for _, entry := range j.entries.Of(record.Probes) {
		if entry.Sample.Purpose == record.Baseline {
			return true
		}
	}
	return false
}

// problem says why the run did not get to its end, or is "".
func (j judge) problem() string {
	ends := pick(j.entries, func(e record.Entry) *record.End { return e.End })
	if len(ends) == 0 {
		return "the record was cut short"
	}
	return ends[0].Problem
}

// siteCameUp never fails: a site that does not start says nothing of the bug, and may be the scenario's own fault.
func (j judge) siteCameUp() result.Check {
	if j.cameUp() {
		virtual, daemons := j.signedIn()
		return pass("%d of %d virtual and %d of %d real minions signed in%s",
			virtual, j.scenario.VirtualMinions(), daemons, len(j.scenario.NodesWith(scenario.Minion)), j.standInNote())
	}
	for _, exit := range j.exits() {
		if !exit.Asked {
			return inconclusive("%s would not start: it %s; its log ends:\n%s", exit.Node, howItEnded(exit), exit.Log)
		}
	}
	return inconclusive("%s", j.problem())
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
	return slices.ContainsFunc(j.scenario.Checks, func(c scenario.Check) bool { return c.Progress != nil && c.Step() == step })
}

func (j judge) expectsNoResult(step string) bool {
	return j.scenario.MayFail(j.scenario.Step(step)) || slices.ContainsFunc(j.scenario.Checks, func(c scenario.Check) bool {
		return (c.Finishes != nil || c.Result != nil && c.Result.Status != nil) && j.within(c.Step())[step]
	})
}

func (j judge) exits() []*record.Exit {
	return pick(j.entries, func(e record.Entry) *record.Exit { return e.Exit })
}

func howItEnded(exit *record.Exit) string {
	if exit.Signal != "" {
		return "was killed by " + exit.Signal
	}
	return fmt.Sprintf("exited with %d", exit.Code)
}

func (j judge) noCrash() result.Check {
	for _, exit := range j.exits() {
		if !exit.Asked {
			return fail("%s %s unasked; its log ends:\n%s", exit.Node, howItEnded(exit), exit.Log)
		}
	}
	for _, node := range j.daemons() {
		if command := j.respawned(node); command != "" {
			return fail("a process of %s was replaced unasked: %s", node, command)
		}
	}
	if id := j.restartedMinion(); id != "" {
		return fail("minion %s started again unasked", id)
	}
	if crashed := j.crashedParts(); crashed != "" {
		return fail("%s", crashed)
	}
	if gaps := j.gaps(); len(gaps) > 0 {
		return inconclusive("%s was not observed throughout: %s", gaps[0].Node, gaps[0].Reason)
	}
	if len(j.exits()) < len(j.starts()) {
		return inconclusive("the daemons were not observed to their end")
	}
	return pass("no daemon ended or restarted unasked")
}

// restartedMinion passes over one that the harness has cut off by then, which may well announce itself again.
func (j judge) restartedMinion() (id string) {
	starts := map[[2]string]int{}
	for _, entry := range j.entries.Of(record.Events) {
		if !pattern.Glob("salt/minion/*/start", entry.Event.Tag) {
			continue
		}
		id := strings.TrimSuffix(strings.TrimPrefix(entry.Event.Tag, "salt/minion/"), "/start")
		key := [2]string{entry.Event.Node, id}
		starts[key]++
		if starts[key] > 1 && !j.scenario.Disturbs(id) && !j.wasBroken(id, "", 0, entry.At) {
			return id
		}
	}
	return ""
}

// recycled matches the processes that a Salt master replaces by design, each hour unless told otherwise.
var recycled = regexp.MustCompile(`(?i)\b(Maintenance|FileServerUpdate)\b`)

// respawned names a process that a daemon had before the steps and, under a new id, after them.
// Salt replaces a worker that has crashed, and its main process carries on. A minion's children are its jobs, which
// come and go; one that restarts announces itself.
func (j judge) respawned(node string) (command string) {
	before, after := j.samples(node, record.Baseline), j.samples(node, record.Final)
	if len(before) == 0 || len(after) == 0 || j.scenario.Nodes[node].Role == scenario.Minion || j.scenario.Disturbs(node) {
		return ""
	}
	has := func(s *record.Sample, pid int) bool {
		return slices.ContainsFunc(s.Processes, func(p record.Process) bool { return p.PID == pid })
	}
	for _, old := range before[0].Processes {
		replaces := func(p record.Process) bool {
			return p.Command == old.Command && p.State != "Z" && !has(before[0], p.PID)
		}
		if !has(after[0], old.PID) && slices.ContainsFunc(after[0].Processes, replaces) && !recycled.MatchString(old.Command) && !j.endedOnSchedule(node, old) {
			return old.Command
		}
	}
	return ""
}

func (j judge) cleanShutdown() result.Check {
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
		if exit.Killed {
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

func (j judge) gaps() []*record.Gap {
	return pick(j.entries, func(e record.Entry) *record.Gap { return e.Gap })
}
