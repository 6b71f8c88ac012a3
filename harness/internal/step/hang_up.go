package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// HangUp closes a stream, and gives what it brought.
type HangUp struct {
	needsNothing
	Step string `yaml:",value" doc:"STEP"`
}

// About implements document.Kind.
func (*HangUp) About() document.About {
	return document.About{Name: "hang-up", Doc: "Closes the stream of a `listen` step, once it has caught up with the bus. The result has the number of `events` " +
		"that counted and the first 100 `tags`. Of the events with such tags, `missed` were on the bus and did not come, and `extra` came more often " +
		"than they were there. `ended` says whether the stream had ended by itself."}
}

// Traits implements scenario.Action.
func (*HangUp) Traits() scenario.Traits {
	return scenario.Traits{HasResults: true, IsHarmless: true}
}

// Validate implements scenario.Action.
func (c *HangUp) Validate(v *scenario.Validator, step *scenario.Step) {
	v.OneOf(step.Line, "earlier listen step", c.Step, slices.DeleteFunc(slices.Clone(v.Earlier), func(name string) bool {
		_, listens := v.Step(name).Action.(*Listen)
		return !listens
	}))
}

const mostTagsKept = 100

type hearing struct {
	Events int      `json:"events"`
	Missed int      `json:"missed"`
	Extra  int      `json:"extra"`
	Ended  bool     `json:"ended"`
	Tags   []string `json:"tags"`
}

// Play implements engine.Action.
func (c *HangUp) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *HangUp) run(ctx context.Context, p *engine.Player, _ *engine.Playing) (*record.Operation, error) {
	found, isOpen := engine.Kept[streams](p).LoadAndDelete(c.Step)
	if !isOpen {
		return nil, fmt.Errorf("the stream of step %s is not open", c.Step)
	}
	open := found.(*stream)
	closing, err := p.Site.Mark(ctx, open.master)
	if err != nil {
		return nil, err
	}
	caughtUp := func() bool {
		return slices.ContainsFunc(open.heard.Events, func(e agent.HeardEvent) bool { return e.Tag == closing })
	}
	err = open.await(ctx, p, caughtUp, func() error { return nil })
	_, undoErr := open.master.Host.Undo(ctx, open.id)
	if err = errors.Join(err, undoErr, p.Site.CatchUp(ctx)); err != nil {
		return nil, err
	}
	var fired []agent.HeardEvent
	for _, entry := range p.Journal.Entries().Of(record.Events) {
		if entry.Event.Node == p.Site.BusLabel(open.master.Name) {
			fired = append(fired, agent.HeardEvent{Tag: entry.Event.Tag})
		}
	}
	fired, whole := between(fired, open.opening, closing)
	if !whole {
		return nil, errors.New("the bus itself was not observed for all the time of the stream")
	}
	heard, _ := between(open.heard.Events, open.opening, closing)
	op := gave("listen to "+open.To, open.compare(fired, heard))
	op.Output = open.heard.Ended
	return op, nil
}

// between gives the events after one marker and before another, and reports whether both were there.
func between(events []agent.HeardEvent, opening, closing string) ([]agent.HeardEvent, bool) {
	first := slices.IndexFunc(events, func(e agent.HeardEvent) bool { return e.Tag == opening })
	events = events[first+1:]
	if last := slices.IndexFunc(events, func(e agent.HeardEvent) bool { return e.Tag == closing }); last >= 0 {
		return events[:last], first >= 0
	}
	return events, false
}

func (s *stream) compare(fired, heard []agent.HeardEvent) hearing {
	counts := func(tag string) bool { return pattern.Glob(s.Tag, tag) && !strings.Contains(tag, record.MarkerTag) }
	h, owed := hearing{Ended: s.heard.Ended != "", Tags: []string{}}, map[string]int{}
	for _, event := range fired {
		owed[event.Tag]++
	}
	for _, event := range heard {
		if owed[event.Tag]--; !counts(event.Tag) || !event.Matches {
			continue
		}
		if h.Events++; h.Events <= mostTagsKept {
			h.Tags = append(h.Tags, event.Tag)
		}
	}
	for tag, n := range owed {
		if counts(tag) {
			h.Missed, h.Extra = h.Missed+max(n, 0), h.Extra+max(-n, 0)
		}
	}
	return h
}
