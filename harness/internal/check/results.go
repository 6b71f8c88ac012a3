package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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

func (j judge) allReturn(c *scenario.AllReturn) result.Check {
	counts := func(id string) bool { return c.From == "" || pattern.Glob(c.From, id) }
	comings := j.comingsAndGoings()
	expected := func(op command) []string {
		return slices.DeleteFunc(j.liveMinions(comings, op), func(id string) bool { return !counts(id) })
	}
	var last command
	for last = range j.commands(c.Step) {
	}
	if last.Operation != nil && c.From != "" && len(expected(last)) == 0 {
		return inconclusive("no running minion matches %s", c.From)
	}
	success := fmt.Sprintf("had an answer from all %s", count(len(expected(last)), "minion"))
	verdict := j.eachResult(c.Step, success, func(op command, got any) string {
		if len(op.Repeated) > 0 {
			return fmt.Sprintf("answered more than once for %s", result.Ranges(op.Repeated))
		}
		given, _ := got.(answers)
		want := answers{}
		for _, id := range expected(op) {
			if want[id] = given[id]; c.Value != nil {
				want[id] = pattern.Decode(c.Value.JSON())
			}
		}
		// Salt's tools also list a stopped minion, as silent.
		maps.DeleteFunc(given, func(id string, one any) bool {
			_, wanted := want[id]
			return !counts(id) || !wanted && answer.IsSilence(one)
		})
		return difference(got, want)
	})
	// An error is no answer, unless the scenario expects it.
	errors := slices.DeleteFunc(j.mishapsIn(c.Step), func(m mishap) bool {
		return m.silent || m.minion == "" || !counts(m.minion) || !m.step.AnswersByMinion()
	})
	if verdict.Verdict == result.Pass && len(errors) > 0 {
		return fail("%s", describeMishaps(errors))
	}
	return verdict
}

// coming is a minion that joins, or is stopped.
type coming struct {
	position     int
	minion, node string
	joins        bool
}

func (j judge) comingsAndGoings() (all []coming) {
	for position, entry := range j.entries.Of(record.Readies | record.Others) {
		switch {
		case entry.Ready != nil:
			all = append(all, coming{position, entry.Ready.Minion, entry.Ready.Node, true})
		case entry.Stop != nil:
			all = append(all, coming{position: position, minion: entry.Stop.Node})
		case entry.Exit != nil && entry.Exit.Killed:
			all = append(all, coming{position: position, minion: entry.Exit.Node})
		}
	}
	return all
}

// liveMinions lists those that had joined, had not been stopped, and were below the master, when a command ended.
func (j judge) liveMinions(comings []coming, op command) []string {
	if op.Operation == nil {
		return nil
	}
	master := j.stepOf(op.Operation).Node
	reaches, live := map[string]bool{}, map[string]bool{}
	for _, c := range comings {
		if c.position > op.position {
			break
		} else if !c.joins {
			delete(live, c.minion)
			continue
		}
		if _, known := reaches[c.node]; !known {
			reaches[c.node] = j.scenario.Reaches(master, c.node)
		}
		if reaches[c.node] {
			live[c.minion] = true
		}
	}
	return slices.Collect(maps.Keys(live))
}

func (j judge) result(c *scenario.Result) result.Check {
	// each judges by a function that finds where a result is wrong.
	each := func(success string, find func(got any) *pattern.Finding) result.Check {
		return j.eachResult(c.Step, success, func(_ command, got any) string {
			if finding := find(got); finding != nil {
				return "gave " + finding.String()
			}
			return ""
		})
	}
	switch {
	case c.Equals != nil:
		want := pattern.Decode(c.Equals.JSON())
		return each("gave "+pattern.Show(want), func(got any) *pattern.Finding { return pattern.Difference(want, got) })
	case c.Has != nil:
		return each("gave a "+*c.Has, func(got any) *pattern.Finding {
			if fields, _ := got.(answers); fields[*c.Has] == nil {
				return &pattern.Finding{Got: got, Problem: "which has no " + *c.Has}
			}
			return nil
		})
	case c.Matches != nil:
		want := pattern.Decode(c.Matches.JSON())
		return each("matched "+pattern.Show(want), func(got any) *pattern.Finding { return pattern.Mismatch(want, got) })
	case c.Avoids != nil:
		want := pattern.Decode(c.Avoids.JSON())
		return each("matched "+pattern.Show(want)+" nowhere", func(got any) *pattern.Finding {
			finding := pattern.Search(want, got)
			if finding != nil {
				finding.Problem = "which matches " + pattern.Show(want)
			}
			return finding
		})
	case c.Status != nil:
		return j.status(c.Step, *c.Status)
	}
	want := bounds{c.AtLeast, c.AtMost}
	return each("gave "+want.String(), func(got any) *pattern.Finding {
		number, _ := got.(json.Number)
		if n, err := number.Float64(); err != nil || !want.hold(n) {
			return &pattern.Finding{Got: got, Problem: "not " + want.String()}
		}
		return nil
	})
}

func (j judge) status(step string, want int) result.Check {
	ran := 0
	for op := range j.commands(step) {
		if ran++; op.TimedOut {
			return inconclusive("`%s` was still running at its deadline\n%s", op.Command, op.Output)
		} else if op.Status != want {
			return fail("`%s` gave status %d, not %d%s", op.Command, op.Status, want, causeOf(op.Operation))
		}
	}
	if ran == 0 {
		return inconclusive("step %s ran no command", step)
	}
	return pass("%s gave status %d", count(ran, "command"), want)
}

// causeOf is what a result, or else the rest of the output, says of a wrong status.
func causeOf(op *record.Operation) string {
	got := pattern.Decode(op.Result)
	if got == nil || got == "" {
		return "\n" + op.Output
	}
	return ": " + answer.Why(got) + "\n" + op.Output
}

func (j judge) sameResult(c *scenario.SameResult) result.Check {
	var reference command
	for reference = range j.commands(c.As) {
		break
	}
	if reference.Operation == nil || reference.Result == nil {
		return inconclusive("step %s gave no result to compare with", c.As)
	}
	want := pattern.Decode(reference.Result)
	return j.eachResult(c.Step, "gave what step "+c.As+" gave", func(_ command, got any) string {
		finding := pattern.Difference(want, got)
		byMinion, isMapping := want.(answers)
		switch {
		case finding == nil:
			return ""
		case isMapping && j.stepOf(reference.Operation).AnswersByMinion():
			return cmp.Or(difference(got, byMinion), "gave "+finding.String())
		}
		return fmt.Sprintf("differed from step %s: it gave %s", c.As, finding)
	})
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
