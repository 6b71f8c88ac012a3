package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// answers is a result that maps minion ids to their answers.
type answers = map[string]any

// stepOf gives an empty step for an operation of a step that the scenario lacks, as in a record edited by hand.
func (j judge) stepOf(op *record.Operation) *scenario.Step {
	return cmp.Or(j.scenario.Step(op.Step), &scenario.Step{})
}

// eachResult passes if differs finds nothing wrong with any result of the step.
// A command that was killed at its deadline proves nothing by itself.
func (j judge) eachResult(step, success string, differs func(op command, got any) string) result.Check {
	var first, late, last *record.Operation
	var firstProblem string
	ran, wrong := 0, 0
	for op := range j.commands(step) {
		problem := fmt.Sprintf("gave no result and status %d", op.Status)
		if ran, last = ran+1, op.Operation; op.TimedOut {
			late = op.Operation
			continue
		} else if op.Result != nil {
			problem = differs(op, pattern.Decode(op.Result))
		}
		if problem != "" {
			if wrong++; first == nil {
				first, firstProblem = op.Operation, problem
			}
		}
	}
	switch {
	case first != nil && ran == 1:
		return fail("`%s` %s\n%s", first.Command, firstProblem, evidenceOf(first))
	case first != nil:
		return fail("%d of %d results were wrong; the first, `%s`, %s\n%s", wrong, ran, first.Command, firstProblem, evidenceOf(first))
	case late != nil:
		return inconclusive("`%s` was still running at its deadline\n%s", late.Command, late.Output)
	case ran == 0:
		return inconclusive("step %s ran no command", step)
	case ran == 1:
		return pass("`%s` %s", last.Command, success)
	}
	return pass("each of %d commands %s", ran, success)
}

// evidenceOf adds the failed states of a result to what the command printed besides.
func evidenceOf(op *record.Operation) string {
	got := pattern.Decode(op.Result)
	if len(answer.Failed(answer.States(got))) > 0 {
		return answer.Why(got) + "\n" + op.Output
	}
	return op.Output
}

// difference counts missing, wrong and unexpected answers apart.
func difference(given any, want answers) string {
	got, ok := given.(answers)
	if !ok {
		return "gave " + (&pattern.Finding{Got: given, Problem: "not an answer per minion"}).String()
	}
	var missing, wrong, unexpected []string
	for id, wanted := range want {
		actual, present := got[id]
		if !present || answer.IsSilence(actual) {
			missing = append(missing, id)
		} else if !pattern.Equal(actual, wanted) {
			wrong = append(wrong, id)
		}
	}
	for id := range got {
		if _, expected := want[id]; !expected {
			unexpected = append(unexpected, id)
		}
	}
	var parts []string
	var evidence string
	if len(missing) > 0 {
		parts = append(parts, fmt.Sprintf("lacked %d of %d minions (%s)", len(missing), len(want), result.Ranges(missing)))
	}
	if len(wrong) > 0 {
		id := slices.Min(wrong)
		sentence, whole, _ := strings.Cut(pattern.Difference(want[id], got[id]).String(), "\n")
		evidence = whole
		parts = append(parts, fmt.Sprintf("had other answers from %s (%s gave %s)", result.Ranges(wrong), id, sentence))
	}
	if len(unexpected) > 0 {
		parts = append(parts, fmt.Sprintf("had unexpected entries (%s)", result.Ranges(unexpected)))
	}
	if all := result.ManyRanges(missing); all != result.Ranges(missing) {
		evidence = "Missing: " + all + "\n" + evidence
	}
	return strings.TrimSpace(strings.Join(parts, " and ") + "\n" + evidence)
}
