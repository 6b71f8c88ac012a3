package saltutil

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// SyncKinds fetches extensions for a master, which has kinds of its own and nothing to refresh.
// It lists what changed, by kind. The lists are those of extmod_whitelist and extmod_blacklist, or nil.
func SyncKinds(ctx context.Context, env *execution.Env, kinds, saltenvs []string, whitelist, blacklist any) (*value.Map, error) {
	a := syncArgs{Saltenvs: saltenvs, Whitelist: whitelist, Blacklist: blacklist}
	sources, err := a.list(ctx, env)
	report := value.NewMap()
	for _, kind := range kinds {
		if err != nil {
			break
		}
		var changed []any
		changed, _, err = a.syncKind(ctx, env, kind, sources)
		report.Set(kind, changed)
	}
	return report, err
}
