// Package engine plays a scenario on a site and records what happens. It judges nothing.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/reports/x/record"
)

// RecordFile is the record's name in a run's folder.
const RecordFile = "record.jsonl"

// Run is one scenario on one transport.
type Run struct {
	Source          scenario.Source
	Params          map[string]string
	Runtime         runtime.Runtime
	Master, Minions target.Target
	Transport       string
	Seed            uint64
	// Deployment, if set, is a running master to use in place of the scenario's daemons.
	Deployment *site.Deployment
	// Files join the scenario's own, which win where both have a path.
	Files map[string]scenario.File
	Load  LoadOptions
	// Dir gets the record and the logs.
	Dir string
	// Progress is told what is going on; total is 0 if there is nothing to count. It may be called concurrently.
	Progress func(activity string, done, total int)
	// Hold, if set, is called with the site still up once the steps are over.
	Hold func(context.Context, *site.Site)
}

type player struct {
	run      Run
	scenario *scenario.Scenario
	site     *site.Site
	journal  *journal.Journal
	progress func(activity string, done, total int)
	loads    loadState

	// down holds, for each daemon that is down, the function that ends its excuses.
	down    sync.Map
	excuses atomic.Int64
}

// Play runs the scenario. What goes wrong in the site, and an interruption, is in the record;
// the error is for what goes wrong in the harness.
func Play(ctx context.Context, run Run) (*record.Record, error) {
	s, err := Open(ctx, run)
	if err != nil {
		return nil, err
	}
	for i := range s.scenario.Steps {
		if s.Problem() == nil && s.Step(ctx, s.scenario, &s.scenario.Steps[i]) != nil && !s.scenario.IsPlan() {
			s.lookForSpin(ctx)
		}
	}
	if s.Problem() == nil {
		_ = s.Rest(ctx) // The session keeps the problem for the record.
	}
	if run.Hold != nil && ctx.Err() == nil {
		run.Hold(ctx, s.site)
	}
	return s.Close(ctx)
}

// shutDown stops the masters last, since the others may have something to tell them.
func (p *player) shutDown(ctx context.Context) error {
	if ctx.Err() != nil {
		return nil
	}
	p.progress("shutting down", 0, 0)
	p.site.WindDownFleet(ctx)
	masters := len(p.site.DaemonsWith(scenario.Master))
	var problems []error
	for _, daemons := range [][]*site.Daemon{p.site.Daemons[masters:], p.site.Daemons[:masters]} {
		var group errgroup.Group
		for _, d := range daemons {
			group.Go(func() error { return p.site.Stop(ctx, d) })
		}
		problems = append(problems, group.Wait())
	}
	return errors.Join(problems...)
}

// daemonHosts lists each host that has a daemon once.
func (p *player) daemonHosts() []*site.Host {
	var hosts []*site.Host
	for _, d := range p.site.Daemons {
		if !slices.Contains(hosts, d.Host) {
			hosts = append(hosts, d.Host)
		}
	}
	return hosts
}
