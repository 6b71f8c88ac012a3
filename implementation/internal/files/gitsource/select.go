package gitsource

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// A Fetch is what came of updating one remote.
type Fetch struct {
	// Branch is that of a git pillar remote. URL is without its credentials.
	Branch, URL string
	Changed     bool
	Err         error
}

// UpdateWanted fetches the remotes that are wanted, each repository once.
func (all mirrors) UpdateWanted(ctx context.Context, wanted func(Remote) bool) []Fetch {
	var fetches []Fetch
	done := map[string]Fetch{}
	for _, m := range all {
		if !wanted(m.Remote) {
			continue
		}
		fetch, seen := done[m.dir]
		if !seen {
			fetch.Changed, fetch.Err = m.update(ctx)
			done[m.dir] = fetch
		}
		fetch.Branch, fetch.URL = m.Branch, redact(m.URL)
		fetches = append(fetches, fetch)
	}
	return fetches
}

// Discard removes the local copies. The next request, in any process, fetches them afresh.
func (all mirrors) Discard(ctx context.Context) (err error) {
	for _, m := range all {
		err = errors.Join(err, m.discard(ctx))
	}
	return err
}

// discard keeps the directory, which is the lock, and removes the index first, so that readers stop using the rest.
func (m *mirror) discard(ctx context.Context) error {
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return errors.Join(os.RemoveAll(m.indexPath()), os.RemoveAll(filepath.Join(m.dir, "trees")), os.RemoveAll(filepath.Join(m.dir, "repo")))
}
