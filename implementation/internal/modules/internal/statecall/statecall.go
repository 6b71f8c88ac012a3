// Package statecall holds what the states of several modules share: their common arguments, and ways to call execution functions.
package statecall

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Relay calls an execution function that answers with a result, a comment and changes, as a state does.
func Relay(ctx context.Context, call *state.Call, name string, args function.Args) (state.Result, error) {
	answer, err := call.Call(ctx, name, args)
	report, ok := answer.(*value.Map)
	if err != nil || !ok {
		return state.Failed("%s returned %s", name, pyval.Repr(answer)), err
	}
	changes, _ := report.At("changes").(*value.Map)
	return state.Result{Outcome: state.OutcomeOf(report.At("result") != false), Comment: CommentText(report.At("comment")), Changes: changes}, nil
}

// Amend is Relay for a function that honours test=True. A success gets the given comment.
func Amend(ctx context.Context, call *state.Call, name string, args function.Args, comment string) (state.Result, error) {
	if call.Test {
		args = args.With("test", true)
	}
	result, err := Relay(ctx, call, name, args)
	if result.Outcome == state.Success && !call.Test {
		result.Comment = comment
	}
	return result, err
}

// Listed returns one entry of what a function such as schedule.list returns, or nil.
func Listed(ctx context.Context, call *state.Call, lister string, args function.Args, name string) (any, error) {
	answer, err := call.Call(ctx, lister, args.With("return_yaml", false))
	if entries, ok := answer.(*value.Map); ok {
		return entries.At(name), err
	}
	return nil, err
}

// AnyArgs accepts every argument.
type AnyArgs struct {
	state.Named
	state.Extra
}

// Wait does nothing, and so leaves the work to its module's mod_watch.
func Wait(context.Context, *state.Call, AnyArgs) (state.Result, error) { return state.Result{}, nil }

// CommentText joins a comment given as a list of lines.
func CommentText(comment any) string {
	var lines []string
	if function.Convert(comment, &lines) != nil {
		return pyval.Str(comment)
	}
	return strings.Join(lines, "\n")
}
