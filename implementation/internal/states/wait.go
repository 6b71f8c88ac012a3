package states

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// anyArgs accepts every argument.
type anyArgs struct {
	state.Named
	state.Extra
}

// wait does nothing, and so leaves the work to its module's mod_watch.
func wait(context.Context, *state.Call, anyArgs) (state.Result, error) { return state.Result{}, nil }
