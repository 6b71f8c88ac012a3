package step

import (
	"context"
	"errors"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Listen opens a stream of a master's events.
type Listen struct {
	scenario.Place
	needsNothing
	To    string         `yaml:"to,required" oneof:"events websocket state.event" doc:"salt-api's /events or WebSocket, or the runner."`
	Tag   string         `yaml:"tag" default:"*" doc:"A glob for the tags of the events that count."`
	Where *scenario.Data `yaml:"where" doc:"A pattern for their data."`
}

// About implements document.Kind.
func (*Listen) About() document.About {
	return document.About{Name: "listen", Doc: "Opens a stream of events, and waits until it brings them. It stays open while later steps run, until a `hang-up`."}
}

// Traits implements scenario.Action.
func (*Listen) Traits() scenario.Traits {
	return scenario.Traits{IsHarmless: true, Lasts: true}
}

// Validate implements scenario.Action.
func (c *Listen) Validate(v *scenario.Validator, step *scenario.Step) {
	if c.To != site.StateEvent {
		requireAPI(v, step)
		v.OneOf(step.Line, "master with salt-api", step.Node, []string{v.DefaultMaster()})
	}
}

// stream is one that has been opened. Markers on the bus tell which events it should have brought.
type stream struct {
	*Listen
	master  *site.Daemon
	id      string
	opening string
	heard   agent.Heard
}

// streams holds them by the name of their step.
type streams struct{ sync.Map }

// Play goes on if the stream never brings anything, since that may be the bug. hang-up then tells of it.
func (c *Listen) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	opened := &stream{Listen: c, master: p.Site.Daemon(s.Node), id: "stream " + s.Name}
	if _, isOpen := engine.Kept[streams](p).LoadOrStore(s.Name, opened); isOpen {
		return errors.New("its stream is still open")
	}
	spec := p.Site.Stream(opened.master, c.To)
	if spec.ID = opened.id; c.Where != nil {
		spec.Where = c.Where.JSON()
	}
	if err := opened.master.Host.Listen(ctx, spec); err != nil {
		return err
	}
	err := opened.await(ctx, p, func() bool { return len(opened.heard.Events) > 0 }, func() error {
		_, err := p.Site.Mark(ctx, opened.master)
		return err
	})
	if err == nil {
		opened.opening, err = p.Site.Mark(ctx, opened.master)
	}
	return err
}

// await reads the stream until it has brought something, has ended or has stalled. prompt is called meanwhile.
func (s *stream) await(ctx context.Context, p *engine.Player, brought func() bool, prompt func() error) error {
	_, err := p.Journal.Await(ctx, journal.Wait{
		From: p.Journal.Entries().End(), Patience: p.Scenario.Patience,
		Observe: func(int, record.Entry) bool { return false },
		Done:    func() bool { return brought() || s.heard.Ended != "" },
		Look: func() (bool, error) {
			more, err := s.master.Host.Heard(ctx, agent.Hearing{ID: s.id, From: len(s.heard.Events)})
			s.heard = agent.Heard{Events: append(s.heard.Events, more.Events...), Ended: more.Ended}
			return false, errors.Join(err, prompt())
		},
	})
	return err
}
