package state

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/value"
)

// NewDispatcher is [New] for a state that does its work as a job elsewhere. The job's id, if fn gives one,
// appears in the result as __jid__.
func NewDispatcher[A any](name, doc string, fn func(context.Context, *Call, A) (Result, string, error)) *Func {
	return function.New(name, doc, func(ctx context.Context, call *Call, args A) (*value.Map, error) {
		result, jid, err := fn(ctx, call, args)
		fields := Settle(result, err).toMap(call.Chunk.Name)
		if jid != "" {
			fields.Set("__jid__", jid)
		}
		return fields, nil
	})
}
