package states

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// relay calls an execution function that answers with a result, a comment and changes, as a state does.
func relay(ctx context.Context, call *state.Call, name string, args function.Args) (state.Result, error) {
	answer, err := call.Call(ctx, name, args)
	report, ok := answer.(*value.Map)
	if err != nil || !ok {
		return state.Failed("%s returned %s", name, pyval.Repr(answer)), err
	}
	changes, _ := report.At("changes").(*value.Map)
	return state.Result{Outcome: state.OutcomeOf(report.At("result") != false), Comment: commentText(report.At("comment")), Changes: changes}, nil
}

// amend is relay for a function that honours test=True. A success gets the given comment.
func amend(ctx context.Context, call *state.Call, name string, args function.Args, comment string) (state.Result, error) {
	if call.Test {
		args = args.With("test", true)
	}
	result, err := relay(ctx, call, name, args)
	if result.Outcome == state.Success && !call.Test {
		result.Comment = comment
	}
	return result, err
}

// listed returns one entry of what a function such as schedule.list returns, or nil.
func listed(ctx context.Context, call *state.Call, lister string, args function.Args, name string) (any, error) {
	answer, err := call.Call(ctx, lister, args.With("return_yaml", false))
	if entries, ok := answer.(*value.Map); ok {
		return entries.At(name), err
	}
	return nil, err
}
