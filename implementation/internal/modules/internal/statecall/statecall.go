// Package statecall holds what the states of several modules share: their common arguments, and ways to call execution functions.
package statecall

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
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

// Do calls an execution function for its effect. Salt's report a failure by an error or by False.
func Do(ctx context.Context, call *state.Call, name string, args function.Args) error {
	answer, err := call.Call(ctx, name, args)
	if err == nil && answer == false {
		return fmt.Errorf("%s returned False", name)
	}
	return err
}

// Ask calls an execution function and reads its answer as a T. An empty answer gives the zero T.
// The function is told whether this is a test run, which a prereq makes of a real one.
func Ask[T any](ctx context.Context, call *state.Call, name string, args function.Args) (result T, err error) {
	answer, err := call.WithTest(call.Test).Call(ctx, name, args)
	if err != nil || !pyval.Truthy(answer) {
		return result, err
	}
	if err := function.Convert(answer, &result); err != nil {
		return result, fmt.Errorf("%s returned something unexpected: %w", name, err)
	}
	return result, nil
}

// Find calls grains.get or pillar.get, and reports whether there is a value at the path.
func Find(ctx context.Context, call *state.Call, name, path, delimiter string) (found any, exists bool, err error) {
	const missing = "__NOT_FOUND"
	found, err = call.Call(ctx, name, function.Positional(path, missing).With("delimiter", delimiter))
	if err != nil || found == missing {
		return nil, false, err
	}
	return found, true, nil
}

// Needing makes functions unavailable while none of some programs is installed.
func Needing(programs string, funcs ...*execution.Func) []*execution.Func {
	for _, f := range funcs {
		f.Unless(systool.Lacking(strings.Fields(programs)...))
	}
	return funcs
}

// Pause waits, unless the job ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// Change is Do for a state's last step: it returns the given result, unless the function fails.
func Change(ctx context.Context, call *state.Call, name string, args function.Args, done state.Result) (state.Result, error) {
	if err := Do(ctx, call, name, args); err != nil {
		return state.Result{}, err
	}
	return done, nil
}

// User returns as whom a state runs its tools: the user that it names, or else its runas.
func User(call *state.Call, named string) string {
	runas, _ := call.Chunk.Low.At("runas").(string)
	return cmp.Or(named, runas)
}
