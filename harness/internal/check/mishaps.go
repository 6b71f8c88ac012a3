package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// mishap is something that went wrong in a step or in a job.
type mishap struct {
	// step is nil for a job that no step is known to have published.
	step *scenario.Step
	// what is the command or the job, and minion the one that failed, if any did.
	what, minion, why string
	silent            bool
}

// ofOutage matches the errors that a broken link or a starved daemon can cause. No fault explains any other.
var ofOutage = regexp.MustCompile(`(?i)time[d ]*out|connect|unreachable|unable to (reach|sign|contact)|authenticat|not respond|did not return|` +
	`is the salt-master running|master is not|no return received|too many open files|out of memory|memoryerror|cannot allocate|temporarily unavailable|\bEOF\b`)

// mishaps is all that went wrong in a run.
type mishaps struct {
	unexpected []mishap
	accepted   int
	// unfinished is a runner that a step started and whose end was not seen.
	unfinished string
	// described holds the steps in whose results a check has described a failure.
	described map[*scenario.Step]bool
}

func (j judge) findMishaps() *mishaps {
	found := &mishaps{described: map[*scenario.Step]bool{}}
	expected := expectations{judge: j, byStep: map[*scenario.Step]expectation{}}
	jobs := j.traceJobs()
	found.unfinished = jobs.unfinished
	var bare []mishap
	for _, entry := range j.entries.Of(record.Operations) {
		op := command{Operation: entry.Operation, ended: entry.At}
		step := j.stepOf(op.Operation)
		if !op.TimedOut && !found.inResult(j, op, step, expected.of(step)) && isError(op.Status, step) {
			bare = append(bare, found.inStatus(j, op, step, expected.of(step))...)
		}
	}
	// A return says more than the status that it causes.
	told := map[*scenario.Step]bool{}
	for _, failure := range jobs.failures {
		if step := found.inReturn(j, failure, expected); step != nil && step.Call.Function == failure.Function {
			told[step] = true
		}
	}
	found.unexpected = append(found.unexpected, slices.DeleteFunc(bare, func(m mishap) bool { return told[m.step] })...)
	return found
}

// inResult takes in the failed states and the silent minions of a result, and reports whether there were any.
func (m *mishaps) inResult(j judge, op command, step *scenario.Step, expected expectation) (found bool) {
	got := pattern.Decode(op.Result)
	note := func(one mishap, described, explained bool) {
		found = true
		m.described[step] = m.described[step] || described
		if described || explained {
			m.accepted++
			return
		}
		one.step, one.what = step, op.Command
		m.unexpected = append(m.unexpected, one)
	}
	if answer.RunsStates(step.Call.Function) {
		for _, state := range answer.Failed(answer.States(got)) {
			one := mishap{why: state.Why()}
			if step.Call.AnswersByMinion() {
				one.minion = state.Path[0]
			}
			note(one, expected.state(state) || isSimulated(one.why), j.outageExplains(op, step, one.minion, one.why))
		}
	}
	byMinion, isMapping := got.(answers)
	if !step.Call.AnswersByMinion() || !isMapping {
		return found
	}
	if len(byMinion) == 0 {
		note(mishap{why: "no minion matched the target"}, expected.at(nil), false)
	}
	for minion, given := range pattern.Parts(got) {
		if answer.IsSilence(given) {
			note(mishap{minion: minion, why: "did not return", silent: true}, expected.at(pattern.Path{minion}), j.excusesSilence(op, step, minion))
		}
	}
	return found
}

// inStatus is for a command whose result does not show why it failed.
func (m *mishaps) inStatus(j judge, op command, step *scenario.Step, expected expectation) []mishap {
	why := fmt.Sprintf("exit status %d", op.Status)
	if step.IsHTTP {
		why = fmt.Sprintf("HTTP status %d", op.Status)
	}
	if op.Status == 0 {
		why = "no HTTP response"
	}
	details := op.Output
	if got := pattern.Decode(op.Result); got != nil && got != "" {
		details = strings.TrimSpace(answer.Why(got) + "\n" + op.Output)
	}
	if details != "" {
		why += ": " + answer.Why(details)
	}
	described := expected.at(nil)
	m.described[step] = m.described[step] || described
	if described || j.outageExplains(op, step, "", why) {
		m.accepted++
		return nil
	}
	return []mishap{{step: step, what: op.Command, why: why}}
}

// inReturn takes in a return that reports an error, and gives the step that it belongs to, or nil.
func (m *mishaps) inReturn(j judge, failure failedReturn, expected expectations) *scenario.Step {
	var step *scenario.Step
	if len(failure.steps) > 0 {
		step = failure.steps[0]
	}
	accepts := func(step *scenario.Step) bool {
		if step.Call.AnswersByMinion() && step.Call.Function == failure.Function {
			return expected.of(step).at(pattern.Path{failure.Minion}) || m.described[step] && failure.isOfStates()
		}
		// A job inside an orchestration or a script is expected to fail if that as a whole is.
		return expected.of(step).mayFail || !step.Call.IsAsync && m.described[step] ||
			!step.Call.IsAsync && step.Call.Function == failure.Function && expected.of(step).at(nil)
	}
	// Of two steps in parallel that could have published it, one that does not accept it must not be able to hide it.
	hides := func(other *scenario.Step) bool { return failure.isKnown && !accepts(other) && !other.Call.ShowsErrors }
	accepted := slices.IndexFunc(failure.steps, accepts)
	switch {
	case accepted >= 0 && !slices.ContainsFunc(failure.steps, hides):
		m.accepted++
		return failure.steps[accepted]
	case isSimulated(firstLine(failure.Failure)), j.ledger().IsEarlyTry(failure.JID),
		j.wasBroken(failure.Minion, "", failure.from, failure.at) && ofOutage.MatchString(failure.Failure):
		m.accepted++
		return step
	}
	// The failed states of a command's own job are in its result, and have been taken from there.
	shown := slices.ContainsFunc(m.unexpected, func(other mishap) bool {
		return other.step == step && step != nil && step.Call.Function == failure.Function && (other.minion == failure.Minion || other.minion == "")
	})
	if !shown || !failure.isOfStates() {
		m.unexpected = append(m.unexpected, mishap{step: step, what: cmp.Or(failure.Function, "a job"), minion: failure.Minion, why: failure.Failure})
	}
	return step
}

// isSimulated reports whether a failure is one that a fleet's profile asks for.
func isSimulated(why string) bool { return strings.Contains(why, fleet.SimulatedFailure) }

func (j judge) wasBroken(node, master string, from, to time.Duration) bool {
	for range j.ledger().Effects(node, master, from, to) {
		return true
	}
	return false
}

// excusesSilence also covers a syndic, which a master takes for a minion.
func (j judge) excusesSilence(op command, step *scenario.Step, minion string) bool {
	from := op.ended - op.Took
	return j.scenario.Nodes[minion].Role == scenario.Syndic || j.wasBroken(minion, step.Node, from, op.ended)
}

// outageExplains reports whether something that a command needs was broken meanwhile, and its error is of that kind.
func (j judge) outageExplains(op command, step *scenario.Step, minion, why string) bool {
	broken := func(node string) bool { return node != "" && j.wasBroken(node, "", op.ended-op.Took, op.ended) }
	needed := []string{minion, step.Node}
	switch {
	case step.Call.Minion != "":
		needed = []string{step.Call.Minion}
	case step.IsHTTP:
		for _, api := range j.scenario.NodesWith(scenario.API) {
			needed = append(needed, api.Name)
		}
	}
	// Salt's tools end without a result when they cannot reach a daemon. A script always has one.
	return slices.ContainsFunc(needed, broken) && (op.Result == nil || ofOutage.MatchString(why))
}

// mishapsIn are the unexpected ones of a step and of the steps inside it.
func (j judge) mishapsIn(step string) []mishap {
	inner := j.within(step)
	return slices.DeleteFunc(slices.Clone(j.mishaps().unexpected), func(m mishap) bool { return m.step == nil || !inner[m.step.Name] })
}
