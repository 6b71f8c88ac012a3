package step

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Wait lasts until there are enough of some events, files, lines or runs.
type Wait struct {
	scenario.Place
	Event string         `yaml:"event,choice" doc:"A glob for the tag of events on the node's bus."`
	File  string         `yaml:"file,choice" doc:"A glob for paths in the folder of the node's host."`
	Log   string         `yaml:"log,choice" doc:"A regular expression for lines of the node's log, from its first start on."`
	Gate  string         `yaml:"gate,choice" doc:"A [gate](scenarios.md#gates), to which jobs come."`
	Where *scenario.Data `yaml:"where" doc:"A pattern for the events' data."`
	Count *int           `yaml:"count" default:"1" doc:"How many."`
	Since string         `yaml:"since" doc:"Counts events from the start of this earlier step."`
	Clock string         `yaml:"clock" doc:"A glob for the tag of events that measure the patience, in place of time."`
	Ticks int            `yaml:"ticks" default:"10" doc:"It gives up after that many of the clock's events with no progress."`
}

// About implements document.Kind.
func (*Wait) About() document.About {
	return document.About{Name: "wait", Doc: "Waits for events, files, lines of a log, or jobs at a gate."}
}

// Traits implements scenario.Action.
func (w *Wait) Traits() scenario.Traits {
	unit, which := "event", "matching "+w.Event
	switch {
	case w.File != "":
		unit, which = "file", "matching "+w.File
	case w.Log != "":
		unit, which = "line", "matching "+w.Log
	case w.Gate != "":
		unit, which = "run", "at the gate "+w.Gate
	}
	t := scenario.Traits{Unit: unit, HasHalves: *w.Count >= 2, IsHarmless: true, Progress: &scenario.Progress{
		Clock:   w.Clock,
		Reached: func(done int) string { return fmt.Sprintf("saw %s %s", result.Count(done, unit), which) },
		Stalled: func(done, want int) string { return fmt.Sprintf("%d of %d %ss %s came", done, want, unit, which) },
	}}
	if w.File != "" || w.Log != "" {
		t.OnAnyDaemon, t.Helpers = true, scenario.HelperRoles
	}
	return t
}

// Validate implements scenario.Action.
func (w *Wait) Validate(v *scenario.Validator, step *scenario.Step) {
	if w.Event == "" && (w.Where != nil || w.Since != "" || w.Clock != "") {
		v.Problem(w.Line, "wait: where, since and clock go with event")
	}
	if _, err := regexp.Compile(w.Log); err != nil {
		v.Problem(w.Line, "log: %v", err)
	}
	v.InHost(w.Line, w.File)
	(&OnGate{w.Gate}).Validate(v, step)
	v.OneOf(w.Line, "earlier step", w.Since, v.Earlier)
	v.Within(w.Line, "count", *w.Count, 0, 10_000_000)
	v.Within(w.Line, "ticks", w.Ticks, 1, 10_000)
}

// Need implements scenario.Action.
func (w *Wait) Need(n *scenario.Needs, step *scenario.Step) {
	if w.Gate != "" {
		(&OnGate{}).Need(n, step)
	} else if w.Event != "" {
		n.Filters = append(n.Filters, scenario.Filter{Name: filterOf(step), Tag: w.Event, OtherTag: w.Clock, Where: w.Where})
	}
}

// filterOf keeps a wait's name in the record apart from those of checks.
func filterOf(step *scenario.Step) string { return "wait " + step.Name }

// Play implements engine.Action.
func (w *Wait) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.InHalves(ctx, s, *w.Count, func(until int) error {
		if w.Event == "" {
			return w.poll(ctx, p, s, until)
		}
		return w.await(ctx, p, s, until)
	})
}

// poll lasts until there are that many of what the record does not show.
func (w *Wait) poll(ctx context.Context, p *engine.Player, s *engine.Playing, want int) error {
	quiet, err := p.Journal.Await(ctx, journal.Wait{
		From: p.Journal.Entries().End(), Patience: p.Scenario.Patience,
		Observe: func(int, record.Entry) bool { return false },
		Done:    func() bool { return s.Done >= want },
		Look: func() (bool, error) {
			count, err := w.count(ctx, p, s.Node)
			grew := count > s.Done
			s.Done = max(s.Done, count)
			return grew, err
		},
	})
	if err == nil && s.Done < want {
		p.Stalled(ctx, &record.Stall{Step: s.Name, Done: s.Done, Want: *w.Count, Quiet: quiet}, p.Site.Daemons...)
	}
	return err
}

func (w *Wait) count(ctx context.Context, p *engine.Player, node string) (int, error) {
	switch {
	case w.Gate != "":
		return (&OnGate{w.Gate}).runs(ctx, p)
	case w.File != "":
		return p.Site.HostOf(node).Count(ctx, w.File)
	}
	found, _ := p.Site.HostOf(node).Search(ctx, agent.Search{Node: node, Text: w.Log}) // It may not have started yet.
	return found.Lines, nil
}

// await lasts until that many events have matched in all.
func (w *Wait) await(ctx context.Context, p *engine.Player, s *engine.Playing, want int) error {
	from, ticks, bus := s.Begin, 0, p.Site.BusLabel(s.Node)
	if w.Since != "" {
		from, _ = p.Span(w.Since)
	}
	s.Done = 0
	quiet, err := p.Journal.Await(ctx, journal.Wait{
		From: from, Only: record.Events, Patience: p.Scenario.Patience,
		Observe: func(_ int, entry record.Entry) bool {
			switch event := entry.Event; {
			case event.Node != bus || event.IsMarker():
				return false
			case pattern.Glob(w.Event, event.Tag) && (w.Where == nil || slices.Contains(event.Matches, filterOf(s.Step))):
				s.Done, ticks = s.Done+1, 0
			case w.Clock != "" && pattern.Glob(w.Clock, event.Tag):
				ticks++
			default:
				return false
			}
			return true
		},
		Done: func() bool {
			p.Progress(s.Name, min(s.Done, *w.Count), *w.Count)
			return s.Done >= want || ticks >= w.Ticks
		},
	})
	if err == nil && s.Done < want {
		stall := &record.Stall{Step: s.Name, Done: s.Done, Want: *w.Count, Quiet: quiet}
		if quiet == 0 {
			stall.Ticks = ticks
		}
		p.Stalled(ctx, stall, p.Site.Daemons...)
	}
	return err
}
