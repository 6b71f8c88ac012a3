package runners

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
)

// Call runs a runner for a template or a function. It is not a job: it fires no event and is not stored.
func (s *Set) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return (&env{Set: s, jid: jobcache.NewJID()}).Call(ctx, name, args)
}
