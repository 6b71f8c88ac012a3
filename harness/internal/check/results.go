package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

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
	success := fmt.Sprintf("had an answer from all %s", count(len(j.liveMinions(j.lastOperation(c.Step))), "minion"))
	return j.eachResult(c.Step, success, func(op *record.Operation, got any) string {
		given, _ := got.(answers)
		want := answers{}
		for _, id := range j.liveMinions(op) {
			if want[id] = given[id]; c.Value != nil {
				want[id] = decode(c.Value.JSON())
			}
		}
		return difference(got, want)
	})
}

func (j judge) lastOperation(step string) *record.Operation {
	if operations := j.operations(step); len(operations) > 0 {
		return operations[len(operations)-1]
	}
	return nil
}

// liveMinions lists those that had joined, and had not been stopped, when an operation ended.
func (j judge) liveMinions(op *record.Operation) []string {
	live := map[string]bool{}
	for _, entry := range j.entries {
		switch {
		case op != nil && entry.Operation == op:
			return slices.Collect(maps.Keys(live))
		case entry.Ready != nil:
			live[entry.Ready.Minion] = true
		case entry.Stop != nil:
			delete(live, entry.Stop.Node)
		}
	}
	return nil
}

func (j judge) result(c *scenario.Result) result.Check {
	if c.Equals != nil {
		want := decode(c.Equals.JSON())
		return j.eachResult(c.Step, "gave "+show(want), func(_ *record.Operation, got any) string {
			if reflect.DeepEqual(got, want) {
				return ""
			}
			return fmt.Sprintf("gave %s, not %s", show(got), show(want))
		})
	}
	return j.eachResult(c.Step, "gave a "+*c.Has, func(_ *record.Operation, got any) string {
		if fields, _ := got.(answers); fields[*c.Has] != nil {
			return ""
		}
		return fmt.Sprintf("gave %s, which has no %s", show(got), *c.Has)
	})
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
		if text, _ := actual.(string); !present || strings.HasPrefix(text, silent) {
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
	text, _ := json.Marshal(v)
	if runes := []rune(string(text)); len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return string(text)
}
