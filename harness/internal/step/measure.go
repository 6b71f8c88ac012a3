package step

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Measure gives how much a daemon has of something.
type Measure struct {
	scenario.Place
	needsNothing
	scenario.Gauge
}

// About implements document.Kind.
func (*Measure) About() document.About {
	return document.About{Name: "measure", Doc: "Takes a measure of the node now. The result is the number."}
}

// Traits implements scenario.Action.
func (*Measure) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, OnAnyDaemon: true, IsHarmless: true, Unit: "measurement"}
}

// Validate implements scenario.Action.
func (c *Measure) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Gauge(c.Line, step.Node, c.Gauge)
}

// Play implements engine.Action.
func (c *Measure) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *Measure) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	sample, err := p.Site.Daemon(s.Node).Measure(ctx, c.Gauge)
	what := c.Label(s.Node)
	if !c.IsPartial() {
		what += " (" + string(c.Of) + ")"
	}
	switch {
	case err != nil:
		return nil, err
	case c.FindsNothing(&sample):
		return nil, fmt.Errorf("%s: there is no such process", what)
	case c.Of.IsUnread(&sample), sample.Goroutines == record.Unreported:
		return nil, fmt.Errorf("%s could not be read", what)
	}
	return gave("measure "+what, c.Of.Level(&sample)), nil
}
