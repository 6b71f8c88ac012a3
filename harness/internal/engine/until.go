package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
)

// until repeats a command until its result matches, and records only the last.
func (p *Player) until(ctx context.Context, s *Playing, command Command) error {
	for {
		start, from := time.Now(), p.Journal.Entries().End()
		op, err := p.Try(ctx, s, command)
		if err != nil {
			return err
		}
		s.Done++
		if matches := pattern.Match(s.Until.JSON(), op.Result); matches || s.Done == *s.Repeat {
			if p.Journal.Add(record.Entry{Operation: op}); !matches && s.OrStop {
				return errors.New("its result never matched")
			}
			return nil
		}
		if err := p.excuseTry(ctx, s, from); err != nil {
			return err
		}
		if err := Pause(ctx, s.Every-time.Since(start)); err != nil {
			return err
		}
	}
}

// excuseTry lets the jobs that a try has published since a position fail or go unanswered.
func (p *Player) excuseTry(ctx context.Context, s *Playing, from int) error {
	if err := p.Site.CatchUp(ctx); err != nil {
		return err
	}
	var jobs []string
	for _, entry := range p.Journal.Entries().From(from).Of(record.Events) {
		if e := entry.Event; e.JID != "" && !slices.Contains(jobs, e.JID) && p.comesOfTry(s, e) {
			jobs = append(jobs, e.JID)
		}
	}
	if len(jobs) > 0 {
		p.Journal.Add(record.Entry{Excuse: &record.Excuse{Effect: record.EarlyTry, Jobs: jobs}})
	}
	return nil
}

func (p *Player) comesOfTry(s *Playing, e *record.Event) bool {
	switch call := s.Call; {
	case e.IsReturn():
		return call.Returns(e)
	case e.IsRunnerEnd():
		return !call.TargetsMinions() && (call.Function == "" || call.Function == e.Function)
	case !e.IsPublish():
		return false
	case call.TargetsMinions():
		return call.Publishes(e) || e.Function == record.FindJob
	}
	// What a script or a runner publishes cannot be told, but it is not what a step beside it does.
	return !slices.ContainsFunc(p.Scenario.Beside(p.Scenario.Step(s.Name)), func(other *scenario.Step) bool { return other.Call.Publishes(e) })
}
