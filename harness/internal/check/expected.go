package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/result"
)

// expectation is what a scenario says is to go wrong in a step.
type expectation struct {
	mayFail bool
	// anything is set if a check that passes gives the whole result, or a status that is an error.
	anything bool
	// patterns are those that every result matches, and states the globs of the states that may fail.
	patterns []any
	states   []string
}

// describer is a kind of check that can say what is to go wrong in a step.
type describer interface {
	expect(judge, *scenario.Step, *expectation)
}

type expectations struct {
	judge
	byStep map[*scenario.Step]expectation
}

func (e expectations) of(step *scenario.Step) expectation {
	if known, ok := e.byStep[step]; ok {
		return known
	}
	found := expectation{mayFail: e.scenario.MayFail(step)}
	for _, c := range e.scenario.Checks {
		if kind, ok := c.Condition.(describer); ok && e.within(c.Step())[step.Name] {
			kind.expect(e.judge, step, &found)
		}
	}
	if step.Until != nil && (&Progress{OfStep{Step: step.Name}}).judge(e.judge, "").Verdict == result.Pass {
		found.patterns = append(found.patterns, pattern.Decode(step.Until.JSON()))
	}
	e.byStep[step] = found
	return found
}

func isError(status int, step *scenario.Step) bool {
	if step.IsHTTP {
		return status == 0 || status >= http.StatusBadRequest
	}
	return status != 0
}

// at reports whether a failure at a place in the result is expected. A pattern that takes any text says nothing of it.
func (e expectation) at(path pattern.Path) bool {
	return e.speaksOf(path, func(part any) bool {
		text, isText := part.(string)
		return !isText || text == "" || strings.Trim(text, "*") != ""
	})
}

// state reports whether a state is expected to fail. A pattern has to speak of its result or its comment.
func (e expectation) state(state answer.State) bool {
	return isListed(state, e.states) || e.speaksOf(state.Path, func(part any) bool {
		return len(pattern.At(part, pattern.Path{"result"}))+len(pattern.At(part, pattern.Path{"comment"})) > 0
	})
}

func (e expectation) speaksOf(path pattern.Path, describes func(part any) bool) bool {
	return e.mayFail || e.anything ||
		slices.ContainsFunc(e.patterns, func(want any) bool { return slices.ContainsFunc(pattern.At(want, path), describes) })
}

func isListed(state answer.State, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return glob == state.ID || pattern.Glob(glob, state.ID) })
}
