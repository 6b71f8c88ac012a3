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
			problem = differs(op, decode(op.Result))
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

// evidenceOf includes a result that is text of several lines, which is how Salt returns a traceback.
func evidenceOf(op *record.Operation) string {
	if text, _ := decode(op.Result).(string); strings.Contains(text, "\n") {
		return text + "\n" + op.Output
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
	return j.eachResult(c.Step, success, func(op command, got any) string {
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
	// each judges by a condition, which is put in words for a result that meets it and for one that does not.
	each := func(met, unmet string, holds func(op command, got any) bool) result.Check {
		return j.eachResult(c.Step, met, func(op command, got any) string {
			if holds(op, got) {
				return ""
			}
			return fmt.Sprintf("gave %s, %s", show(got), unmet)
		})
	}
	switch {
	case c.Equals != nil:
		want := decode(c.Equals.JSON())
		return each("gave "+show(want), "not "+show(want), func(_ command, got any) bool { return reflect.DeepEqual(got, want) })
	case c.Has != nil:
		return each("gave a "+*c.Has, "which has no "+*c.Has, func(_ command, got any) bool {
			fields, _ := got.(answers)
			return fields[*c.Has] != nil
		})
	case c.Matches != nil:
		want := show(decode(c.Matches.JSON()))
		return each("matched "+want, "which does not match "+want, func(op command, _ any) bool { return pattern.Match(c.Matches.JSON(), op.Result) })
	case c.Avoids != nil:
		want := show(decode(c.Avoids.JSON()))
		return each("did not match "+want, "which matches "+want, func(op command, _ any) bool { return !pattern.Match(c.Avoids.JSON(), op.Result) })
	case c.Status != nil:
		return j.status(c.Step, *c.Status)
	}
	want := bounds{c.AtLeast, c.AtMost}
	return each("gave "+want.String(), "not "+want.String(), func(_ command, got any) bool {
		n, isNumber := got.(float64)
		return isNumber && want.hold(n)
	})
}

func (j judge) status(step string, want int) result.Check {
	ran := 0
	for op := range j.commands(step) {
		if ran++; op.TimedOut {
			return inconclusive("`%s` was still running at its deadline\n%s", op.Command, op.Output)
		} else if op.Status != want {
			return fail("`%s` gave status %d, not %d\n%s", op.Command, op.Status, want, evidenceOf(op.Operation))
		}
	}
	if ran == 0 {
		return inconclusive("step %s ran no command", step)
	}
	return pass("%s gave status %d", count(ran, "command"), want)
}

func (j judge) sameResult(c *scenario.SameResult) result.Check {
	var reference command
	for reference = range j.commands(c.As) {
		break
	}
	if reference.Operation == nil || reference.Result == nil {
		return inconclusive("step %s gave no result to compare with", c.As)
	}
	want := decode(reference.Result)
	return j.eachResult(c.Step, "gave what step "+c.As+" gave", func(_ command, got any) string {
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
