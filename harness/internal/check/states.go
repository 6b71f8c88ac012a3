package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/result"
)

func (j judge) states(c *scenario.States) result.Check {
	success := "had no failed state"
	if len(c.Except) > 0 {
		success += " but those listed"
	}
	if c.Unchanged {
		success += ", and no change"
	}
	verdict := j.eachResult(c.Step, success, func(op command, got any) string {
		runs := answers{"": got}
		if step := j.stepOf(op.Operation); step.AnswersByMinion() || step.LookUp != nil {
			if byMinion, _ := got.(answers); len(byMinion) > 0 {
				runs = byMinion
			}
		}
		return wrongRuns(runs, c)
	})
	if skipped := j.skippedFile(); verdict.Verdict == result.Pass && skipped != "" && j.hasVirtualAnswers(c.Step) {
		return inconclusive("virtual minions ran only part of the states: %s", skipped)
	}
	return verdict
}

// wrongRuns says each problem once, with the minions that have it.
func wrongRuns(runs answers, c *scenario.States) string {
	var problems []string
	minions := map[string][]string{}
	for minion, run := range pattern.Parts(runs) {
		for _, problem := range wrongIn(run, c) {
			if minions[problem] == nil {
				problems = append(problems, problem)
			}
			minions[problem] = append(minions[problem], minion)
		}
	}
	var lines []string
	for _, problem := range problems[:min(len(problems), mostErrorsShown)] {
		if ids := minions[problem]; ids[0] != "" {
			problem = "on " + result.Ranges(ids) + ", " + problem
		}
		lines = append(lines, problem)
	}
	if more := len(problems) - len(lines); more > 0 {
		lines = append(lines, "and "+count(more, "other problem"))
	}
	if len(lines) == 0 {
		return ""
	}
	return "went wrong: " + strings.Join(lines, "\n")
}

func wrongIn(run any, c *scenario.States) (problems []string) {
	states := answer.States(run)
	if len(states) == 0 {
		return []string{"no state ran: " + answer.Why(run)}
	}
	for _, state := range states {
		switch {
		case state.Failed && !isListed(state, c.Except):
			problems = append(problems, state.Why())
		case c.Unchanged && state.Changed && !state.Failed:
			problems = append(problems, fmt.Sprintf("state %s has changes: %s", state.Name(), state.Comment))
		}
	}
	return problems
}

// skippedFile is a shard's notice of an SLS file that it could not render, or "".
func (j judge) skippedFile() string {
	for _, notice := range j.notices() {
		if _, isDaemon := j.scenario.Nodes[notice.Node]; !isDaemon {
			return firstLine(notice.Text)
		}
	}
	return ""
}

func (j judge) hasVirtualAnswers(step string) bool {
	var ids []string
	for op := range j.commands(step) {
		for id := range pattern.Parts(pattern.Decode(op.Result)) {
			ids = append(ids, id)
		}
	}
	return slices.ContainsFunc(j.scenario.NodesWith(scenario.Fleet), func(fleet scenario.Node) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, fleet.Prefix) })
	})
}
