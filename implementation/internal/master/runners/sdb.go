package runners

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
)

// onMaster makes a runner of the execution function of the same name.
func onMaster(name, doc string) *runner {
	return function.New(name, doc, func(ctx context.Context, e *env, a anyArgs) (any, error) {
		return asMinion(ctx, e, false, func(minion *execution.Env) (any, error) {
			return minion.Call(ctx, name, function.Args{Positional: a.Args, Keywords: a.Keywords})
		})
	})
}

func sdbRunners() []*runner {
	return []*runner{
		onMaster("sdb.get", "Return the value that a uri, sdb://PROFILE/KEY, refers to."),
		onMaster("sdb.set", "Store a value at a uri."),
		onMaster("sdb.delete", "Remove the value at a uri."),
		onMaster("sdb.get_or_set_hash", "Return the value at a uri, or store and return a random one."),
	}
}
