package runners

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/files/mastertrees"
	"github.com/saltsim/saltsim/implementation/value"
)

// listingTimeout bounds the wait for a master to drop its file lists, which soon expire anyway.
const listingTimeout = 10 * time.Second

type updateArgs struct {
	backendArgs
	Remotes function.CommaList `arg:"remotes,keyword"`
}

type pillarUpdateArgs struct {
	Branch string `arg:"branch"`
	Repo   string `arg:"repo"`
}

func gitRunners() []*runner {
	return []*runner{
		function.New("fileserver.update", "Fetch the gitfs remotes now: all, or those that remotes names.", updateFiles),
		function.New("fileserver.clear_cache", "Remove the local copies of the gitfs remotes.", discardFiles),
		function.New("git_pillar.update", "Fetch git pillar remotes now; each gives True if it changed and False if it failed.", updatePillar),
	}
}

// isNamed reports whether one of the names stands for the remote.
func isNamed(remote gitsource.Remote, names ...string) bool {
	return slices.Contains(names, remote.URL) || remote.Name != "" && slices.Contains(names, remote.Name)
}

func updateFiles(ctx context.Context, e *env, a updateArgs) (bool, error) {
	return true, e.withBackends(a.backendArgs, func(content *mastertrees.Trees) (err error) {
		fetches := content.FetchFiles(ctx, func(remote gitsource.Remote) bool { return len(a.Remotes) == 0 || isNamed(remote, a.Remotes...) })
		if len(fetches) == 0 && len(a.Remotes) > 0 {
			return function.BadArguments("remotes names none of gitfs_remotes")
		}
		for _, fetch := range fetches {
			err = errors.Join(err, fetch.Err)
		}
		e.refreshListings(ctx)
		return err
	})
}

func discardFiles(ctx context.Context, e *env, a backendArgs) (any, error) {
	var result any = "No cache was cleared"
	err := e.withBackends(a, func(content *mastertrees.Trees) error {
		discarded, err := content.DiscardFiles(ctx)
		if discarded {
			result = value.NewMap("cleared", []any{"The gitfs fileserver cache was successfully cleared"})
			e.refreshListings(ctx)
		}
		return err
	})
	return result, err
}

// refreshListings lets a state run that follows an update find the new files.
func (e *env) refreshListings(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	if _, err := clearListings(ctx, e, listingArgs{}); err != nil {
		slog.Warn("The master may list the old files for a few more seconds", "error", err)
	}
}

func updatePillar(ctx context.Context, e *env, a pillarUpdateArgs) (*value.Map, error) {
	content, err := e.trees()
	if err != nil {
		return nil, err
	}
	fetches := content.FetchPillar(ctx, func(remote gitsource.Remote) bool {
		return (a.Branch == "" || a.Branch == remote.Branch) && (a.Repo == "" || isNamed(remote, a.Repo))
	})
	if len(fetches) == 0 && a == (pillarUpdateArgs{}) {
		return nil, errors.New("No git_pillar remotes are configured")
	} else if len(fetches) == 0 {
		return nil, errors.New("Specified git branch/repo not found in ext_pillar config")
	}
	outcomes := value.NewMap()
	for _, fetch := range fetches {
		var outcome any
		if fetch.Err != nil {
			slog.Error("Cannot update a git pillar remote", "error", fetch.Err)
			e.setRetcode(1)
			outcome = false
		} else if fetch.Changed {
			outcome = true
		}
		outcomes.Set(fetch.Branch+" "+fetch.URL, outcome)
	}
	return outcomes, nil
}
