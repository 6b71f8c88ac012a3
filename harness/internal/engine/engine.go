// Package engine plays a scenario's steps on a site, in order, repeated or in parallel, under a timeline of faults,
// and records what happens. It names no kind of step or fault, reads no check and judges nothing.
package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Action is a kind of step.
type Action interface {
	scenario.Action
	// Play does the step's work. The engine has begun its faults, and records its bounds.
	Play(ctx context.Context, p *Player, s *Playing) error
}

// Player is what steps and faults act through.
type Player struct {
	Scenario *scenario.Scenario
	Site     *site.Site
	Journal  *journal.Journal
	// Progress is told what is going on; total is 0 if there is nothing to count. It may be called concurrently.
	Progress func(activity string, done, total int)

	timeline timeline
	// down holds, for each daemon that is down, the function that ends its excuses.
	down    sync.Map
	excuses atomic.Int64

	mu     sync.Mutex
	kept   []any
	values scenario.Values
	// printed has what each search has found so far in the output of commands.
	printed map[string]record.LogMatches
}

// Kept returns the play's one T, in which a kind keeps what lasts from step to step. It starts as the one that the
// session was given, or else as zero.
func Kept[T any](p *Player) *T {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kept := range p.kept {
		if found, ok := kept.(*T); ok {
			return found
		}
	}
	made := new(T)
	p.kept = append(p.kept, made)
	return made
}

// DaemonHosts lists each host that has a daemon once.
func (p *Player) DaemonHosts() []*site.Host {
	var hosts []*site.Host
	for _, d := range p.Site.Daemons {
		if !slices.Contains(hosts, d.Host) {
			hosts = append(hosts, d.Host)
		}
	}
	return hosts
}
