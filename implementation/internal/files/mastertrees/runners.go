package mastertrees

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxRunnerDepth stops a pillar template that calls a runner which compiles that pillar.
const maxRunnerDepth = 8

// RunRunner runs a runner and returns its result.
type RunRunner func(ctx context.Context, name string, args function.Args) (any, error)

type runnerDepth struct{}

type runnerArgs struct {
	Name     string     `arg:"name,required"`
	Arg      []any      `arg:"arg"`
	Kwarg    *value.Map `arg:"kwarg"`
	Keywords *value.Map `arg:"**kwargs"`
}

// OfferRunners gives templates saltutil.runner, through which pillar reads the
// mine. Call it before the trees are used.
func (t *Trees) OfferRunners(run RunRunner) {
	call := func(ctx context.Context, _ *execution.Env, a runnerArgs) (any, error) {
		depth, _ := ctx.Value(runnerDepth{}).(int)
		if depth >= maxRunnerDepth {
			return nil, fmt.Errorf("saltutil.runner is nested more than %d deep", maxRunnerDepth)
		}
		for name, setting := range a.Kwarg.All() {
			a.Keywords.Set(name, setting)
		}
		return run(context.WithValue(ctx, runnerDepth{}, depth+1), a.Name, function.Args{Positional: a.Arg, Keywords: a.Keywords})
	}
	t.functions.extra = append(t.functions.extra, function.New("saltutil.runner", "Run a runner on the master.", call))
}
