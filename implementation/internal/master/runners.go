package master

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/masterjob"
)

// unavailableRunners refuses every runner by name.
type unavailableRunners struct{}

func (unavailableRunners) Run(_ context.Context, call masterjob.Call) masterjob.Result {
	err := &function.NotAvailableError{Name: call.Function}
	return masterjob.Result{Value: err.Error(), Err: err}
}
