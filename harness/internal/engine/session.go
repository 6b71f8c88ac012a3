package engine

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Session is a site that is up, on which steps are played one at a time.
type Session struct {
	*Player
	// healthy ends when a daemon ends unasked or can no longer be observed.
	healthy context.Context
	abort   context.CancelCauseFunc
	problem error
}

// Open brings up a site. If that does not start, Problem says why; the error is for the harness's own faults. Unless
// there is an error, the caller must ShutDown the session and close its Site. kept is what Kept starts with.
func Open(ctx context.Context, spec site.Spec, kept ...any) (*Session, error) {
	s := &Session{}
	s.healthy, s.abort = context.WithCancelCause(context.Background())
	spec.Abort = s.abort
	s.Player = &Player{Scenario: spec.Scenario, Site: site.New(spec), Journal: spec.Journal, Progress: spec.Progress, kept: kept}
	s.values, s.printed = scenario.Values{}, map[string]record.LogMatches{}
	if err := s.Site.Launch(ctx); err != nil && ctx.Err() == nil {
		s.abort(nil)
		return nil, errors.Join(err, s.Site.Close())
	}
	_ = s.do(ctx, s.start) // The session keeps the problem.
	return s, nil
}

func (s *Session) start(ctx context.Context) error {
	if err := s.Site.WatchPillar(ctx); err != nil {
		return err
	}
	if err := s.Site.Start(ctx); err != nil {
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

// Step plays one step of a scenario, which has the session's nodes but may have gained steps and needs.
func (s *Session) Step(ctx context.Context, of *scenario.Scenario, step *scenario.Step) error {
	return s.do(ctx, func(ctx context.Context) error {
		if of != s.Scenario {
			s.Scenario = of
			if err := s.Site.Attend(ctx, of); err != nil {
				return err
			}
		}
		return s.Play(ctx, step)
	})
}

// Rest waits for the faults and the site's work to end, and takes the last samples.
func (s *Session) Rest(ctx context.Context) error {
	return s.do(ctx, func(ctx context.Context) error {
		if err := s.timeline.await(ctx); err != nil {
			return err
		}
		if err := s.awaitOwedReturns(ctx); err != nil {
			return err
		}
		if err := s.settle(ctx, record.Sample{Purpose: record.Final}); err != nil {
			return err
		}
		return s.watchIdle(ctx)
	})
}

// LookForSpin follows a step's problem, which a spin may explain. That problem stays the one to report.
func (s *Session) LookForSpin(ctx context.Context) { _ = s.do(ctx, s.watchIdle) }

// ShutDown stops the daemons, and gives the entry that is to close the record.
func (s *Session) ShutDown(ctx context.Context) *record.End {
	defer s.abort(nil)
	problem := errors.Join(s.problem, s.timeline.cutShort(ctx))
	if ctx.Err() == nil {
		s.searchLogs(ctx)
		problem = errors.Join(problem, s.stopDaemons(ctx))
	}
	switch {
	case ctx.Err() != nil:
		return &record.End{Problem: "the run was interrupted"}
	case problem != nil:
		return &record.End{Problem: problem.Error()}
	}
	return &record.End{}
}

// stopDaemons stops the masters last, since the others may have something to tell them.
func (s *Session) stopDaemons(ctx context.Context) error {
	s.Progress("shutting down", 0, 0)
	s.Site.WindDownFleet(ctx)
	masters := len(s.Site.DaemonsWith(scenario.Master))
	var problems []error
	for _, daemons := range [][]*site.Daemon{s.Site.Daemons[masters:], s.Site.Daemons[:masters]} {
		var group errgroup.Group
		for _, d := range daemons {
			group.Go(func() error { return s.Site.Stop(ctx, d) })
		}
		problems = append(problems, group.Wait())
	}
	return errors.Join(problems...)
}
