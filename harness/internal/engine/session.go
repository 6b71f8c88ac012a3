package engine

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/run/publish"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Session is a site that is up, on which steps are played one at a time.
type Session struct {
	*player
	output *publish.Output
	// found is the pillar as it was last learned, which is for good once the session is closed.
	found  pillar.Findings
	closed bool
	// healthy ends when a daemon ends unasked or can no longer be observed.
	healthy context.Context
	abort   context.CancelCauseFunc
	problem error
}

// Open brings up a run's site. If that does not start, Problem says why; the error is for the harness's own faults.
// Unless there is an error, the caller must Close the session.
func Open(ctx context.Context, run Run) (*Session, error) {
	loaded, err := run.Source.Load(run.Params)
	if err != nil {
		return nil, err
	}
	files := map[string]scenario.File{}
	maps.Copy(files, run.Files)
	maps.Copy(files, loaded.Files)
	loaded.Files = files
	if err := os.MkdirAll(run.Dir, 0o755); err != nil {
		return nil, err
	}
	header := record.Header{
		Scenario: loaded.Name, Source: string(run.Source.Text), Params: run.Params, Target: run.Master.String(),
		Runtime: run.Runtime.Name(), Transport: run.Transport, Defect: run.Master.Defect, Seed: run.Seed, Started: time.Now(),
	}
	// The file is closed when nothing refers to the record any more, since a record is read after its session.
	file, err := publish.Unnamed(run.Dir)
	if err != nil {
		return nil, err
	}
	j, err := journal.New(file, header)
	if err != nil {
		return nil, err
	}
	s := &Session{}
	s.output, err = publish.Begin(filepath.Join(run.Dir, RecordFile), publish.Play{Header: header, Scenario: loaded, Trees: run.Files})
	if err != nil {
		return nil, err
	}
	j.Mirror(s.output.Add)
	s.healthy, s.abort = context.WithCancelCause(context.Background())
	s.player = &player{run: run, scenario: loaded, journal: j, progress: run.Progress, site: site.New(site.Plan{
		Scenario: loaded, Runtime: run.Runtime, Master: run.Master, Minions: run.Minions, Transport: run.Transport,
		Seed: run.Seed, Journal: j, Progress: run.Progress, Abort: s.abort, Deployment: run.Deployment,
	})}
	if err := s.site.Launch(ctx); err != nil && ctx.Err() == nil {
		s.abort(nil)
		return nil, errors.Join(err, s.site.Close(), s.output.Close())
	}
	_ = s.do(ctx, s.start) // The session keeps the problem.
	return s, nil
}

func (s *Session) start(ctx context.Context) error {
	if err := s.site.WatchPillar(ctx); err != nil {
		return err
	}
	if err := s.site.Start(ctx); err != nil {
		return err
	}
	return s.settle(ctx, record.Sample{Purpose: record.Baseline})
}

// do runs work until ctx ends or the site falls ill, and keeps the first problem.
func (s *Session) do(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.healthy, func() { cancel(context.Cause(s.healthy)) })()
	err := errors.Join(context.Cause(ctx), context.Cause(s.healthy))
	if err == nil {
		err = work(ctx)
	}
	if s.problem == nil {
		s.problem = err
	}
	return err
}

// Problem is the first thing that kept the site from starting, or a step from ending. It may quote pillar.
func (s *Session) Problem() error { return s.problem }

// Step plays one step of a scenario, which has the session's nodes but may have gained steps and checks.
func (s *Session) Step(ctx context.Context, of *scenario.Scenario, step *scenario.Step) error {
	return s.do(ctx, func(ctx context.Context) error {
		if of != s.scenario {
			s.scenario = of
			if err := s.site.Attend(ctx, of); err != nil {
				return err
			}
		}
		err := s.step(ctx, step)
		s.output.KeepVerdicts(s.Record(), step)
		return err
	})
}

// Describe gives the record the text of a scenario that has gained steps or checks, before they are played.
func (s *Session) Describe(source scenario.Source, of *scenario.Scenario) {
	s.output.Describe(string(source.Text), of)
}

// learn asks the hosts what they have seen of the pillar.
func (s *Session) learn() pillar.Findings {
	if !s.closed {
		s.found = s.site.Pillar()
	}
	return s.found
}

// Clean returns an error whose text holds no pillar value.
func (s *Session) Clean(err error) error {
	if err == nil {
		return nil
	}
	return s.output.Error(err, s.Record(), s.learn())
}

// Published returns the record so far without its pillar values, under the text of a scenario with more checks.
func (s *Session) Published(source scenario.Source, of *scenario.Scenario) (*record.Record, error) {
	return s.output.Copy(s.Record(), s.learn(), string(source.Text), of)
}

// Rest waits for the site's work to end, and takes the samples that the standard checks need.
func (s *Session) Rest(ctx context.Context) error {
	return s.do(ctx, func(ctx context.Context) error {
		if err := s.awaitOwedReturns(ctx); err != nil {
			return err
		}
		if err := s.settle(ctx, record.Sample{Purpose: record.Final}); err != nil || s.scenario.IsPlan() {
			return err
		}
		return s.watchIdle(ctx)
	})
}

// lookForSpin follows a step's problem, which a spin may explain. That problem stays the one to report.
func (s *Session) lookForSpin(ctx context.Context) { _ = s.do(ctx, s.watchIdle) }

// Record returns the record so far, with the real values. Nothing of it may be printed or saved.
func (s *Session) Record() *record.Record {
	r, _ := s.journal.Record() // Close reports it if the file is incomplete.
	return r
}

// Close shuts the site down, saves its logs and completes the record. What it returns holds no pillar value.
func (s *Session) Close(ctx context.Context) (*record.Record, error) {
	defer s.abort(nil)
	if ctx.Err() == nil {
		s.searchLogs(ctx)
	}
	problem := errors.Join(s.problem, s.shutDown(ctx))
	end := &record.End{}
	if ctx.Err() != nil {
		end.Problem = "the run was interrupted"
	} else if problem != nil {
		end.Problem = problem.Error()
	}
	// The pillar is learned last, so that it has all that the logs and the record can quote.
	logs := s.site.EndWatching()
	s.learn()
	s.closed = true
	err := s.site.Close()
	s.journal.Add(record.Entry{End: end})
	r, writeErr := s.journal.Record()
	published, publishErr := s.output.Finish(r, s.found, logs)
	return published, s.Clean(errors.Join(err, writeErr, publishErr))
}
