// Package engine plays a scenario on a site and records what happens. It judges nothing.
package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/journal"
	"github.com/saltsim/saltsim/harness/internal/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/target"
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
	// Dir gets the record and the logs.
	Dir string
	// Progress is told what is going on; total is 0 if there is nothing to count. It may be called concurrently.
	Progress func(activity string, done, total int)
	// Hold, if set, is called with the site still up once the steps are over.
	Hold func(context.Context, *site.Site)
}

type player struct {
	scenario *scenario.Scenario
	site     *site.Site
	journal  *journal.Journal
	progress func(activity string, done, total int)
}

// Play runs the scenario. What goes wrong in the site, and an interruption, is in the record;
// the error is for what goes wrong in the harness.
func Play(ctx context.Context, run Run) (*record.Record, error) {
	s, err := run.Source.Load(run.Params)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(run.Dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(run.Dir, RecordFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	j, err := journal.New(file, record.Header{
		Scenario: s.Name, Source: string(run.Source.Text), Params: run.Params, Target: run.Master.String(),
		Runtime: run.Runtime.Name(), Transport: run.Transport, Defect: run.Master.Defect, Seed: run.Seed, Started: time.Now(),
	})
	if err != nil {
		return nil, err
	}

	healthy, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	p := &player{scenario: s, journal: j, progress: run.Progress, site: site.New(site.Plan{
		Scenario: s, Runtime: run.Runtime, Master: run.Master, Minions: run.Minions, Transport: run.Transport,
		Seed: run.Seed, Journal: j, Progress: run.Progress, Abort: abort, Deployment: run.Deployment,
	})}
	if err := p.site.Launch(ctx); err != nil && ctx.Err() == nil {
		return nil, errors.Join(err, p.site.Close())
	}
	problem := p.play(healthy)
	if run.Hold != nil && ctx.Err() == nil {
		run.Hold(ctx, p.site)
	}
	problem = errors.Join(problem, p.shutDown(ctx))
	end := &record.End{}
	if ctx.Err() != nil {
		end.Problem = "the run was interrupted"
	} else if problem != nil {
		end.Problem = problem.Error()
	}
	err = errors.Join(p.site.SaveLogs(run.Dir), p.site.Close())
	j.Add(record.Entry{End: end})
	r, writeErr := j.Record()
	return r, errors.Join(err, writeErr)
}

func (p *player) play(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := p.site.Start(ctx); err != nil {
		return err
	}
	if err := p.settle(ctx, record.Sample{Purpose: record.Baseline}); err != nil {
		return err
	}
	for i := range p.scenario.Steps {
		if err := p.step(ctx, &p.scenario.Steps[i]); err != nil {
			_ = p.watchIdle(ctx) // A spin may explain the first problem, which is the one to report.
			return err
		}
	}
	if err := p.settle(ctx, record.Sample{Purpose: record.Final}); err != nil {
		return err
	}
	return p.watchIdle(ctx)
}

// shutDown stops the master last, since the others may have something to tell it.
func (p *player) shutDown(ctx context.Context) error {
	if ctx.Err() != nil || len(p.site.Daemons) == 0 {
		return nil
	}
	p.progress("shutting down", 0, 0)
	var group errgroup.Group
	for _, d := range p.site.Daemons[1:] {
		group.Go(func() error { return p.site.Stop(ctx, d) })
	}
	return errors.Join(group.Wait(), p.site.Stop(ctx, p.site.Master()))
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
