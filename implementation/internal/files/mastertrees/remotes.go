package mastertrees

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
)

// FetchFiles fetches the gitfs remotes that are wanted.
func (t *Trees) FetchFiles(ctx context.Context, wanted func(gitsource.Remote) bool) []gitsource.Fetch {
	if t.gitfs == nil {
		return nil
	}
	return t.gitfs.UpdateWanted(ctx, wanted)
}

// FetchPillar fetches the git pillar remotes that are wanted.
func (t *Trees) FetchPillar(ctx context.Context, wanted func(gitsource.Remote) bool) (fetches []gitsource.Fetch) {
	for _, entry := range t.gitPillars {
		fetches = append(fetches, entry.remotes.UpdateWanted(ctx, wanted)...)
	}
	return fetches
}

// DiscardFiles removes the local copies of the gitfs remotes, and reports whether gitfs is a back end.
func (t *Trees) DiscardFiles(ctx context.Context) (bool, error) {
	if t.gitfs == nil {
		return false, nil
	}
	return true, t.gitfs.Discard(ctx)
}
