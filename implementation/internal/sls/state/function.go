package state

import (
	"context"
	"fmt"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

type (
	// Func is a state function. It answers with a mapping of result, comment and changes.
	Func = function.Func[*Call]
	// Registry holds state functions.
	Registry = function.Registry[*Call]
)

// Call is what a state function knows of the run that calls it.
type Call struct {
	*execution.Env
	Chunk *Chunk
	// Test forbids changes: the function reports what it would do.
	Test bool
	// FileEnv is the environment in which salt:// URLs are looked up.
	FileEnv string
	// Shared is storage that lasts for the run.
	Shared *sync.Map
	// Required lists the states that this one requires or watches.
	Required []*Chunk
	// Triggers lists, for mod_watch, the states under watch (not watch_any) that changed.
	Triggers []*Chunk

	engine *Engine
}

// Refuse fails if the state sets any of these arguments, which Salt has and saltgo lacks.
func (c *Call) Refuse(arguments ...string) error {
	for _, name := range arguments {
		if pyval.Truthy(c.Chunk.Low.At(name)) {
			return function.ArgumentNotAvailable(name)
		}
	}
	return nil
}

// Named is the first argument of every state function.
type Named struct {
	Name string `arg:"name,required"`
}

// Extra collects the arguments that a function does not declare. Without it they are errors.
type Extra struct {
	Keywords *value.Map `arg:"**kwargs"`
}

// New describes fn as a state function. An error from fn fails the state, with the error as its
// comment and the changes that the result holds.
func New[A any](name, doc string, fn func(context.Context, *Call, A) (Result, error)) *Func {
	return function.New(name, doc, func(ctx context.Context, call *Call, args A) (*value.Map, error) {
		return Settle(fn(ctx, call, args)).toMap(call.Chunk.Name), nil
	})
}

// Outcome is how a state ended.
type Outcome int

// The outcomes, which Salt writes as True, None and False.
const (
	Success Outcome = iota
	WouldChange
	Failure
)

// OutcomeOf is Success if ok, or else Failure.
func OutcomeOf(ok bool) Outcome {
	if ok {
		return Success
	}
	return Failure
}

// Result is a state function's answer.
type Result struct {
	Outcome  Outcome
	Comment  string
	Changes  *value.Map // may be nil
	Warnings []string
	// SkipWatch keeps mod_watch from running after this result.
	SkipWatch bool
	// Substates are the results of states that this one ran, which the run lists after it.
	Substates []*value.Map
}

// Done is a success with a formatted comment.
func Done(format string, args ...any) Result { return Result{Comment: fmt.Sprintf(format, args...)} }

// Pending is a test run's answer when there is something to do.
func Pending(format string, args ...any) Result {
	return Result{Outcome: WouldChange, Comment: fmt.Sprintf(format, args...)}
}

// Failed is a failure with a formatted comment.
func Failed(format string, args ...any) Result {
	return Result{Outcome: Failure, Comment: fmt.Sprintf(format, args...)}
}

// Settle folds an error into the result that came with it.
func Settle(r Result, err error) Result {
	if err != nil {
		r.Outcome, r.Comment = Failure, err.Error()
	}
	return r
}

// With records one change. Go values are converted with value.From.
func (r Result) With(key string, change any) Result {
	if r.Changes == nil {
		r.Changes = value.NewMap()
	}
	r.Changes.Set(key, value.From(change))
	return r
}

// WithAll records every change of a mapping, which may be nil.
func (r Result) WithAll(changes *value.Map) Result {
	if changes != nil {
		for key, change := range changes.All() {
			r = r.With(pyval.Str(key), change)
		}
	}
	return r
}

// Changed reports whether the result holds any change.
func (r Result) Changed() bool { return r.Changes != nil && r.Changes.Len() > 0 }

func (r Result) toMap(name string) *value.Map {
	if r.Changes == nil {
		r.Changes = value.NewMap()
	}
	outcome := [...]any{Success: true, WouldChange: nil, Failure: false}[r.Outcome]
	m := value.NewMap("name", name, "changes", r.Changes, "result", outcome, "comment", r.Comment)
	if len(r.Warnings) > 0 {
		m.Set("warnings", value.From(r.Warnings))
	}
	if len(r.Substates) > 0 {
		m.Set(keySubstates, value.From(r.Substates))
	}
	if r.SkipWatch {
		m.Set("skip_watch", true)
	}
	return m
}
