package step

import (
	"context"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Wait lasts until some events have matched.
type Wait struct {
	scenario.Place
	Event string         `yaml:"event,required" doc:"A glob for their tag."`
	Where *scenario.Data `yaml:"where" doc:"A pattern for their data."`
	Count *int           `yaml:"count" default:"1" doc:"How many."`
	Since string         `yaml:"since" doc:"Counts from the start of this earlier step."`
	Clock string         `yaml:"clock" doc:"A glob for the tag of events that measure the patience, in place of time."`
	Ticks int            `yaml:"ticks" default:"10" doc:"It gives up after that many of the clock's events with no progress."`
}

// About implements document.Kind.
func (*Wait) About() document.About {
	return document.About{Name: "wait", Doc: "Waits for events on the node's bus."}
}

// Traits implements scenario.Action.
func (w *Wait) Traits() scenario.Traits {
	return scenario.Traits{Unit: "event", HasHalves: *w.Count >= 2, IsHarmless: true, Progress: &scenario.Progress{
		Clock:   w.Clock,
		Reached: func(done int) string { return fmt.Sprintf("saw %s matching %s", result.Count(done, "event"), w.Event) },
		Stalled: func(done, want int) string {
			return fmt.Sprintf("%d of %d events matching %s came", done, want, w.Event)
		},
	}}
}

// Validate implements scenario.Action.
func (w *Wait) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.OneOf(w.Line, "earlier step", w.Since, v.Earlier)
	v.Within(w.Line, "count", *w.Count, 0, 10_000_000)
	v.Within(w.Line, "ticks", w.Ticks, 1, 10_000)
}

// Need implements scenario.Action.
func (w *Wait) Need(n *scenario.Needs, step *scenario.Step) {
	n.Filters = append(n.Filters, scenario.Filter{Name: filterOf(step), Tag: w.Event, OtherTag: w.Clock, Where: w.Where})
}

// filterOf keeps a wait's name in the record apart from those of checks.
func filterOf(step *scenario.Step) string { return "wait " + step.Name }

// Play implements engine.Action.
func (w *Wait) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.InHalves(ctx, s, *w.Count, func(until int) error { return w.await(ctx, p, s, until) })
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
