package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

var noCrash = standard{
	StandardCheck: scenario.StandardCheck{Reserved: true, Waivable: true, About: document.About{
		Name: "no-crash", Doc: "No daemon ended, no worker of the master or API was replaced, and no minion started again, unasked, and no " +
			"engine or beacon failed. The two processes that Salt replaces each hour by design are exempt.",
	}},
	judge: judge.noCrash,
}

func (j judge) noCrash() result.Check {
	if j.isOfDeployment() && len(j.exits()) > 0 {
		return fail("the process of --pid ended during the run")
	} else if j.isOfDeployment() {
		return result.Check{}
	}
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
		if starts[key] > 1 && !j.scenario.Disturbs(id) && !j.keptItsProcesses(id) && !j.wasBroken(id, "", 0, entry.At) {
			return id
		}
	}
	return ""
}

// keptItsProcesses is true of a minion that only announced itself again, as one does over TCP after a key rotation.
// A virtual one has no process to lose.
func (j judge) keptItsProcesses(id string) bool {
	before, after := j.samples(id, record.Baseline), j.samples(id, record.Final)
	if len(before) == 0 || len(after) == 0 {
		for _, entry := range j.entries.Of(record.Readies) {
			if entry.Ready.Minion == id {
				return entry.Ready.Virtual
			}
		}
		return false
	}
	return !slices.ContainsFunc(before[0].Processes, func(old record.Process) bool {
		return !slices.ContainsFunc(after[0].Processes, func(p record.Process) bool { return p.PID == old.PID })
	})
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
