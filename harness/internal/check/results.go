package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/pattern"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	maxShown = 160
	// silent starts what Salt's tools print in place of a missing answer.
	silent = "Minion did not return"
)

// answers is a result that maps minion ids to their answers.
type answers = map[string]any

func (j judge) operations(step string) []*record.Operation {
	steps := j.within(step)
	return pick(j.entries, func(e record.Entry) *record.Operation {
		if e.Operation != nil && steps[e.Operation.Step] {
			return e.Operation
		}
		return nil
	})
}

// stepOf gives an empty step for an operation of a step that the scenario lacks, as in a record edited by hand.
func (j judge) stepOf(op *record.Operation) *scenario.Step {
	return cmp.Or(j.scenario.Step(op.Step), &scenario.Step{})
}

// eachResult passes if differs finds nothing wrong with any result of the step.
// A command that was killed at its deadline proves nothing by itself.
func (j judge) eachResult(step, success string, differs func(op *record.Operation, got any) string) result.Check {
	operations := j.operations(step)
	var problems []string
	var first, late *record.Operation
	for _, op := range operations {
		problem := fmt.Sprintf("gave no result and status %d", op.Status)
		if op.TimedOut {
			late = op
			continue
		} else if op.Result != nil {
			problem = differs(op, decode(op.Result))
		}
		if problem != "" {
			if problems = append(problems, problem); first == nil {
				first = op
			}
		}
	}
	switch {
	case first != nil && len(operations) == 1:
		return fail("`%s` %s\n%s", first.Command, problems[0], evidenceOf(first))
	case first != nil:
		return fail("%d of %d results were wrong; the first, `%s`, %s\n%s", len(problems), len(operations), first.Command, problems[0], evidenceOf(first))
	case late != nil:
		return inconclusive("`%s` was still running at its deadline\n%s", late.Command, late.Output)
	case len(operations) == 0:
		return inconclusive("step %s ran no command", step)
	case len(operations) == 1:
		return pass("`%s` %s", operations[0].Command, success)
	}
	return pass("each of %d commands %s", len(operations), success)
}

// evidenceOf includes a result that is text of several lines, which is how Salt returns a traceback.
func evidenceOf(op *record.Operation) string {
	if text, _ := decode(op.Result).(string); strings.Contains(text, "\n") {
		return text + "\n" + op.Output
	}
	return op.Output
}

func (j judge) allReturn(c *scenario.AllReturn) result.Check {
	counts := func(id string) bool { return c.From == "" || pattern.Glob(c.From, id) }
	expected := func(op *record.Operation) []string {
		return slices.DeleteFunc(j.liveMinions(op), func(id string) bool { return !counts(id) })
	}
	last := j.lastOperation(c.Step)
	if last != nil && c.From != "" && len(expected(last)) == 0 {
		return inconclusive("no running minion matches %s", c.From)
	}
	success := fmt.Sprintf("had an answer from all %s", count(len(expected(last)), "minion"))
	return j.eachResult(c.Step, success, func(op *record.Operation, got any) string {
		if len(op.Repeated) > 0 {
			return fmt.Sprintf("answered more than once for %s", result.Ranges(op.Repeated))
		}
		given, _ := got.(answers)
		want := answers{}
		for _, id := range expected(op) {
			if want[id] = given[id]; c.Value != nil {
				want[id] = decode(c.Value.JSON())
			}
		}
		// Salt's tools also list a stopped minion, as silent.
		maps.DeleteFunc(given, func(id string, answer any) bool {
			_, wanted := want[id]
			return !counts(id) || !wanted && isSilent(answer)
		})
		return difference(got, want)
	})
}

func isSilent(answer any) bool {
	text, _ := answer.(string)
	return strings.HasPrefix(text, silent)
}

func (j judge) lastOperation(step string) *record.Operation {
	if operations := j.operations(step); len(operations) > 0 {
		return operations[len(operations)-1]
	}
	return nil
}

// liveMinions lists those that had joined, had not been stopped, and were below the master, when an operation ended.
func (j judge) liveMinions(op *record.Operation) []string {
	if op == nil {
		return nil
	}
	master := j.stepOf(op).Node
	reaches := map[string]bool{}
	live := map[string]bool{}
	for _, entry := range j.entries {
		switch {
		case entry.Operation == op:
			return slices.Collect(maps.Keys(live))
		case entry.Ready != nil:
			if _, known := reaches[entry.Ready.Node]; !known {
				reaches[entry.Ready.Node] = j.scenario.Reaches(master, entry.Ready.Node)
			}
			if reaches[entry.Ready.Node] {
				live[entry.Ready.Minion] = true
			}
		case entry.Stop != nil:
			delete(live, entry.Stop.Node)
		case entry.Exit != nil && entry.Exit.Killed:
			delete(live, entry.Exit.Node)
		}
	}
	return nil
}

func (j judge) result(c *scenario.Result) result.Check {
	// each judges by a condition, which is put in words for a result that meets it and for one that does not.
	each := func(met, unmet string, holds func(op *record.Operation, got any) bool) result.Check {
		return j.eachResult(c.Step, met, func(op *record.Operation, got any) string {
			if holds(op, got) {
				return ""
			}
			return fmt.Sprintf("gave %s, %s", show(got), unmet)
		})
	}
	switch {
	case c.Equals != nil:
		want := decode(c.Equals.JSON())
		return each("gave "+show(want), "not "+show(want), func(_ *record.Operation, got any) bool { return reflect.DeepEqual(got, want) })
	case c.Has != nil:
		return each("gave a "+*c.Has, "which has no "+*c.Has, func(_ *record.Operation, got any) bool {
			fields, _ := got.(answers)
			return fields[*c.Has] != nil
		})
	case c.Matches != nil:
		want := show(decode(c.Matches.JSON()))
		return each("matched "+want, "which does not match "+want, func(op *record.Operation, _ any) bool { return pattern.Match(c.Matches.JSON(), op.Result) })
	case c.Avoids != nil:
		want := show(decode(c.Avoids.JSON()))
		return each("did not match "+want, "which matches "+want, func(op *record.Operation, _ any) bool { return !pattern.Match(c.Avoids.JSON(), op.Result) })
	case c.Status != nil:
		return j.status(c.Step, *c.Status)
	}
	want := bounds{c.AtLeast, c.AtMost}
	return each("gave "+want.String(), "not "+want.String(), func(_ *record.Operation, got any) bool {
		n, isNumber := got.(float64)
		return isNumber && want.hold(n)
	})
}

func (j judge) status(step string, want int) result.Check {
	operations := j.operations(step)
	for _, op := range operations {
		if op.TimedOut {
			return inconclusive("`%s` was still running at its deadline\n%s", op.Command, op.Output)
		} else if op.Status != want {
			return fail("`%s` gave status %d, not %d\n%s", op.Command, op.Status, want, evidenceOf(op))
		}
	}
	if len(operations) == 0 {
		return inconclusive("step %s ran no command", step)
	}
	return pass("%s gave status %d", count(len(operations), "command"), want)
}

func (j judge) sameResult(c *scenario.SameResult) result.Check {
	references := j.operations(c.As)
	if len(references) == 0 || references[0].Result == nil {
		return inconclusive("step %s gave no result to compare with", c.As)
	}
	want := decode(references[0].Result)
	return j.eachResult(c.Step, "gave what step "+c.As+" gave", func(_ *record.Operation, got any) string {
		if reflect.DeepEqual(got, want) {
			return ""
		}
		if want, ok := want.(answers); ok {
			return difference(got, want)
		}
		return fmt.Sprintf("gave %s, but step %s gave %s", show(got), c.As, show(want))
	})
}

// difference counts missing, wrong and unexpected answers apart.
func difference(given any, want answers) string {
	got, ok := given.(answers)
	if !ok {
		return fmt.Sprintf("gave %s, not an answer per minion", show(given))
	}
	var missing, wrong, unexpected []string
	for id, answer := range want {
		actual, present := got[id]
		if !present || isSilent(actual) {
			missing = append(missing, id)
		} else if !reflect.DeepEqual(actual, answer) {
			wrong = append(wrong, id)
		}
	}
	for id := range got {
		if _, expected := want[id]; !expected {
			unexpected = append(unexpected, id)
		}
	}
	var parts []string
	if len(missing) > 0 {
		parts = append(parts, fmt.Sprintf("lacked %d of %d minions (%s)", len(missing), len(want), result.Ranges(missing)))
	}
	if len(wrong) > 0 {
		id := slices.Min(wrong)
		parts = append(parts, fmt.Sprintf("had other answers from %s (%s gave %s, not %s)", result.Ranges(wrong), id, show(got[id]), show(want[id])))
	}
	if len(unexpected) > 0 {
		parts = append(parts, fmt.Sprintf("had unexpected entries (%s)", result.Ranges(unexpected)))
	}
	if all := result.ManyRanges(missing); all != result.Ranges(missing) {
		return strings.Join(parts, " and ") + "\nMissing: " + all
	}
	return strings.Join(parts, " and ")
}

func decode(text json.RawMessage) (v any) {
	_ = json.Unmarshal(text, &v) // Only valid JSON is recorded, and no result reads as nil.
	return v
}

// show shortens a value. Of a traceback it keeps the last line, which names the error.
func show(v any) string {
	if text, ok := v.(string); ok {
		text = strings.TrimSpace(text)
		v = text[strings.LastIndexByte(text, '\n')+1:]
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // It came from JSON.
	runes := []rune(strings.TrimSpace(text.String()))
	if len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return string(runes)
}
