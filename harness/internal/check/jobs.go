package check

import (
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/reports/x/record"
)

// origin is where a job came from.
type origin struct {
	// steps could have started it. If isKnown, each of them calls its function; if not, they were only under way.
	steps   []*scenario.Step
	isKnown bool
	from    time.Duration
}

// failedReturn is a return that reports an error.
type failedReturn struct {
	*record.Event
	origin
	at time.Duration
}

func (f failedReturn) isOfStates() bool {
	return answer.RunsStates(f.Function) && strings.HasPrefix(f.Failure, answer.StateFailure)
}

// trace is what became of the jobs of a run.
type trace struct {
	failures []failedReturn
	// unfinished is a command that started a runner whose end was not seen.
	unfinished string
}

// traceJobs finds the failed returns and the steps behind them. Those that a flood sends on purpose are left out.
func (j judge) traceJobs() trace {
	var t trace
	var underWay []*scenario.Step
	origins, started, runners, ended := map[string]origin{}, map[string]*scenario.Step{}, map[string]string{}, map[string]bool{}
	seen := map[[2]string]bool{}
	end, _ := j.lastWork()
	for _, entry := range j.entries.Before(end).Of(record.Steps | record.Events | record.Operations) {
		switch e := entry.Event; {
		case entry.Step != nil:
			underWay = j.stepsUnderWay(underWay, entry.Step)
		case entry.Operation != nil:
			step, jid := j.stepOf(entry.Operation), answer.JobID(entry.Operation.Result)
			if !step.Call.IsAsync || jid == "" {
				continue
			}
			started[jid] = step
			if !step.Call.TargetsMinions() && !j.scenario.MayFail(step) && !j.scenario.Needs.SumsOnly {
				runners[jid] = entry.Operation.Command
			}
		case e.JID == "":
		default:
			from, known := origins[e.JID]
			if !known && (!e.IsReturn() || e.Failure != "") {
				from = originOf(e, entry.At, underWay)
				origins[e.JID] = from
			}
			if e.IsRunnerEnd() {
				ended[e.JID] = true
			}
			// Behind a syndic a return is on several buses.
			if key := [2]string{e.JID, e.Minion}; e.Failure != "" && !seen[key] {
				seen[key], t.failures = true, append(t.failures, failedReturn{e, from, entry.At})
			}
		}
	}
	for i, failure := range t.failures {
		if step := started[failure.JID]; step != nil {
			t.failures[i].steps, t.failures[i].isKnown = []*scenario.Step{step}, true
		}
	}
	for jid, command := range runners {
		if !ended[jid] {
			t.unfinished = max(t.unfinished, command)
		}
	}
	t.failures = j.withoutFloods(t.failures)
	return t
}

func (j judge) stepsUnderWay(before []*scenario.Step, mark *record.Step) []*scenario.Step {
	step := j.scenario.Step(mark.Name)
	after := slices.DeleteFunc(slices.Clone(before), func(other *scenario.Step) bool { return other == step })
	if step != nil && !mark.End && !step.IsGroup {
		after = append(after, step)
	}
	return after
}

// originOf goes by a job's first event. A step that does not wait is known by the job's id instead.
func originOf(e *record.Event, at time.Duration, underWay []*scenario.Step) origin {
	callers := slices.DeleteFunc(slices.Clone(underWay), func(step *scenario.Step) bool {
		switch call := step.Call; {
		case call.IsAsync:
			return true
		case call.Minion != "":
			return !call.Returns(e)
		case call.TargetsMinions():
			return !call.Publishes(e)
		}
		return step.Call.Function != e.Function || e.Function == ""
	})
	if len(callers) > 0 {
		return origin{steps: callers, isKnown: true, from: at}
	}
	return origin{steps: underWay, from: at}
}

func (j judge) withoutFloods(failures []failedReturn) []failedReturn {
	if len(failures) == 0 {
		return nil
	}
	flooded := map[string]bool{}
	for _, failure := range failures {
		// A flood that stalls has returns that were never acknowledged.
		flooded[failure.JID] = failure.Function == "state.sls" && !failure.isKnown &&
			slices.ContainsFunc(failure.steps, func(step *scenario.Step) bool { return step.SendsFailures })
	}
	for _, entry := range j.entries.Of(record.Acks) {
		if _, fails := flooded[entry.Ack.JID]; fails {
			flooded[entry.Ack.JID] = true
		}
	}
	return slices.DeleteFunc(failures, func(failure failedReturn) bool { return flooded[failure.JID] })
}
