// Package loop calls a function until its answer is as wanted.
package loop

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("loop.until", "Call a function until a Python expression of its answer, m_ret, is true.", until),
		state.New("loop.until_no_eval", "Call a function until its answer compares as expected.", untilExpected),
	}
}

type timing struct {
	state.Named
	Period  time.Duration `arg:"period" default:"1"`
	Timeout time.Duration `arg:"timeout" default:"60"`
}

// repeat returns how many calls it made, and whether the last one's answer was accepted.
func (t timing) repeat(ctx context.Context, call *state.Call, args function.Args, accept func(any) (bool, error)) (attempts int, met bool, err error) {
	for deadline := time.Now().Add(t.Timeout); err == nil && !met && time.Now().Before(deadline); attempts++ {
		var answer any
		if answer, err = call.Call(ctx, t.Name, args); err == nil {
			met, err = accept(answer)
		}
		if err == nil && !met {
			err = statecall.Pause(ctx, t.Period)
		}
	}
	return attempts, met, err
}

func until(ctx context.Context, call *state.Call, a struct {
	timing
	Args      []any      `arg:"m_args"`
	Keywords  *value.Map `arg:"m_kwargs"`
	Condition string     `arg:"condition"`
}) (state.Result, error) {
	switch {
	case !call.Functions().Has(a.Name):
		return state.Failed("Cannot find module %s", a.Name), nil
	case a.Condition == "":
		return state.Failed("An exit condition must be specified"), nil
	case call.Test:
		return state.Pending("The execution module %s will be run", a.Name), nil
	}
	_, met, err := a.repeat(ctx, call, function.Args{Positional: a.Args, Keywords: a.Keywords}, func(answer any) (bool, error) {
		verdict, err := render.For(call.Env).Data(ctx, render.Source{
			Path: "condition", Content: []byte("#!py\ndef run(): return bool(eval(condition))"),
			Vars: value.NewMap("condition", a.Condition, "m_ret", answer, "m_args", a.Args, "m_kwargs", a.Keywords),
		})
		return verdict == true, err
	})
	if met {
		return state.Done("Condition %s was met", a.Condition), nil
	}
	return state.Failed("Timed out while waiting for condition %s", a.Condition), err
}

// comparison returns one of Python's operators, or nil.
func comparison(name string) func(got, expected any) (bool, error) {
	orders, isOrder := map[string][]int{"lt": {-1}, "le": {-1, 0}, "ge": {0, 1}, "gt": {1}}[name]
	switch {
	case isOrder:
		return func(got, expected any) (bool, error) {
			order, err := pyval.Compare(got, expected)
			return slices.Contains(orders, max(-1, min(order, 1))), err
		}
	case name == "eq" || name == "is_" || name == "ne" || name == "is_not":
		return func(got, expected any) (bool, error) {
			return pyval.Equal(got, expected) == (name == "eq" || name == "is_"), nil
		}
	case name == "contains":
		return func(got, expected any) (bool, error) {
			switch got := got.(type) {
			case string:
				return strings.Contains(got, pyval.Str(expected)), nil
			case *value.Map:
				return got.Has(expected), nil
			}
			return pyval.Contains(pyval.AsList(got), expected), nil
		}
	}
	return nil
}

func untilExpected(ctx context.Context, call *state.Call, a struct {
	timing
	Expected  any           `arg:"expected,required"`
	Operator  string        `arg:"compare_operator" default:"eq"`
	FirstWait time.Duration `arg:"init_wait" default:"0"`
	Args      []any         `arg:"args"`
	Keywords  *value.Map    `arg:"kwargs"`
}) (state.Result, error) {
	compare := comparison(a.Operator)
	if call.Functions().Has(a.Operator) {
		compare = func(got, expected any) (bool, error) {
			return statecall.Ask[bool](ctx, call, a.Operator, function.Positional(got, expected))
		}
	}
	switch {
	case call.Test:
		return state.Pending(`Would have waited for "%s" to produce "%s".`, a.Name, pyval.Str(a.Expected)), nil
	case !call.Functions().Has(a.Name):
		return state.Failed(`Module.function "%s" is unavailable.`, a.Name), nil
	case compare == nil:
		return state.Failed(`Invalid operator "%s" supplied.`, a.Operator), nil
	}
	if err := statecall.Pause(ctx, a.FirstWait); err != nil {
		return state.Result{}, err
	}
	attempts, met, err := a.repeat(ctx, call, function.Args{Positional: a.Args, Keywords: a.Keywords},
		func(answer any) (bool, error) { return compare(answer, a.Expected) })
	if met {
		return state.Done("Call provided the expected results in %d attempts", attempts), nil
	}
	return state.Failed("Call did not produce the expected result after %d attempts", attempts), err
}
