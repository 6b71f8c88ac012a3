package mastertrees

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
)

// FetchFiles fetches the gitfs remotes that are wanted.
func (s *Site) FetchFiles(ctx context.Context, wanted func(gitsource.Remote) bool) []gitsource.Fetch {
	if s.gitfs == nil {
		return nil
	}
	return s.gitfs.UpdateWanted(ctx, wanted)
}

// FetchPillar fetches the git pillar remotes that are wanted.
func (s *Site) FetchPillar(ctx context.Context, wanted func(gitsource.Remote) bool) (fetches []gitsource.Fetch) {
	for _, entry := range s.gitPillars {
		fetches = append(fetches, entry.remotes.UpdateWanted(ctx, wanted)...)
	}
	return fetches
}

// DiscardFiles removes the local copies of the gitfs remotes, and reports whether gitfs is a back end.
func (s *Site) DiscardFiles(ctx context.Context) (bool, error) {
	if s.gitfs == nil {
		return false, nil
	}
	return true, s.gitfs.Discard(ctx)
}
