package agent

import (
	"context"
	"sync/atomic"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
)

// pillarState is what this host has seen of the site's pillar.
type pillarState struct {
	learner pillar.Learner
	watcher atomic.Pointer[pillar.Watcher]
}

// WatchPillar begins to read the pillar that this host's master stores.
func (a *Agent) WatchPillar(cache pillar.Cache, _ *None) error {
	watcher, err := pillar.Watch(a.ctx, cache, &a.pillar.learner)
	if err != nil {
		a.pillar.learner.Merge(pillar.Findings{Doubt: "the master's cache could not be watched: " + err.Error()})
	}
	a.pillar.watcher.Store(watcher)
	return nil
}

// Pillar gives all that this host has learned so far.
func (a *Agent) Pillar(_ None, found *pillar.Findings) error {
	if watcher := a.pillar.watcher.Load(); watcher != nil {
		watcher.CatchUp()
	}
	*found = a.pillar.learner.Findings()
	return nil
}

// WatchPillar follows a master's cache.
func (c *Client) WatchPillar(ctx context.Context, cache pillar.Cache) error {
	return do(ctx, c, "WatchPillar", cache)
}

// Pillar returns what the host has learned.
func (c *Client) Pillar(ctx context.Context) (pillar.Findings, error) {
	return call[pillar.Findings](ctx, c, "Pillar", false)
}
