package check

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// States understands state runs.
type States struct {
	OfResults
	Except    []string `yaml:"except" doc:"Globs for the ids of the states that may fail."`
	Unchanged bool     `yaml:"unchanged" doc:"No state has changes or, in a dry run, would have. Virtual minions examine no state, so theirs never change."`
}

// About implements document.Kind.
func (*States) About() document.About {
	return document.About{Name: "states", Doc: "Each result is a state run in which no state failed. An SLS file that virtual minions left out makes it inconclusive."}
}

// Validate implements scenario.Condition.
func (c *States) Validate(v *scenario.Validator, check *scenario.Check) {
	c.OfResults.Validate(v, check)
	if step := v.Step(c.Step); step != nil && step.Call.IsAsync {
		v.Problem(check.Line, "step %s gives only a job's id; judge the states of a look-up of it", step.Name)
	}
}

// Need implements scenario.Condition.
func (c *States) Need(n *scenario.Needs, _ *scenario.Check) {
	if len(c.Except) > 0 {
		n.Of(c.Step).ExactBounds = true
	}
}

func (c *States) chart() timeline.Subject { return draw("") }

func (c *States) expect(_ judge, _ *scenario.Step, e *expectation) {
	e.states = append(e.states, c.Except...)
}

func (c *States) judge(j judge, _ string) result.Check {
	success := "had no failed state"
	if len(c.Except) > 0 {
		success += " but those listed"
	}
	if c.Unchanged {
		success += ", and no change"
	}
	verdict := j.eachResult(c.Step, success, func(op command, got any) string {
		runs := answers{"": got}
		if step := j.stepOf(op.Operation); step.Call.AnswersByMinion() || !step.IsCommand {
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
func wrongRuns(runs answers, c *States) string {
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

func wrongIn(run any, c *States) (problems []string) {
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
	answered := map[string]bool{}
	for op := range j.commands(step) {
		for id := range pattern.Parts(pattern.Decode(op.Result)) {
			answered[id] = true
		}
	}
	for _, entry := range j.entries.Of(record.Readies) {
		if entry.Ready.Virtual && answered[entry.Ready.Minion] {
			return true
		}
	}
	return false
}
