package engine

import (
	"context"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
)

// until repeats a command until its result matches, and records only the last.
func (p *player) until(ctx context.Context, s *playing) error {
	for {
		start, from := time.Now(), p.journal.Entries().End()
		op, err := p.command(ctx, s)
		if err != nil {
			return err
		}
		s.done++
		if s.done == *s.Repeat || pattern.Match(s.Until.JSON(), op.Result) {
			p.journal.Add(record.Entry{Operation: op})
			return nil
		}
		if err := p.excuseTry(ctx, s, from); err != nil {
			return err
		}
		if err := pause(ctx, s.Every-time.Since(start)); err != nil {
			return err
		}
	}
}

// excuseTry lets the jobs that a try has published since a position fail or go unanswered.
func (p *player) excuseTry(ctx context.Context, s *playing, from int) error {
	if err := p.site.CatchUp(ctx); err != nil {
		return err
	}
	var jobs []string
	for _, entry := range p.journal.Entries().From(from).Of(record.Events) {
		if e := entry.Event; e.JID != "" && !slices.Contains(jobs, e.JID) && p.comesOfTry(s, e) {
			jobs = append(jobs, e.JID)
		}
	}
	if len(jobs) > 0 {
		p.journal.Add(record.Entry{Excuse: &record.Excuse{Effect: record.EarlyTry, Jobs: jobs}})
	}
	return nil
}

func (p *player) comesOfTry(s *playing, e *record.Event) bool {
	job := scenario.Published{Function: e.Function, Target: e.Target, Minions: e.Expected}
	switch {
	case e.IsReturn():
		return s.SaltCall != nil && e.Minion == s.SaltCall.Node && e.Function == s.Function()
	case e.IsRunnerEnd():
		return !s.TargetsMinions() && (s.Function() == "" || s.Function() == e.Function)
	case !e.IsPublish():
		return false
	case s.TargetsMinions():
		return s.Publishes(job) || e.Function == record.FindJob
	}
	// What a script or a runner publishes cannot be told, but it is not what a step beside it does.
	return !slices.ContainsFunc(p.scenario.Beside(s.Step), func(other *scenario.Step) bool { return other.Publishes(job) })
}
