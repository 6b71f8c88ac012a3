package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// LookUp reads an earlier step's jobs from the job cache.
type LookUp struct {
	Step string `yaml:",value" doc:"STEP"`
}

// About implements document.Kind.
func (*LookUp) About() document.About {
	return document.About{Name: "look-up", Doc: "Runs `jobs.lookup_jid` for each job that an earlier step published. Each gives a result."}
}

// Traits implements scenario.Action.
func (*LookUp) Traits() scenario.Traits { return scenario.Traits{HasResults: true, IsHarmless: true} }

// Validate implements scenario.Action.
func (c *LookUp) Validate(v *scenario.Validator, step *scenario.Step) {
	v.OneOf(step.Line, "earlier step", c.Step, v.Earlier)
}

// Need implements scenario.Action.
func (c *LookUp) Need(n *scenario.Needs, _ *scenario.Step) { n.Of(c.Step).ExactBounds = true }

// Play leaves out the jobs that Salt's tools publish for themselves: pings beforehand, and find_job calls.
func (c *LookUp) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	if err := p.AwaitReturns(ctx); err != nil {
		return err
	}
	begin, end := p.Span(c.Step)
	earlier := p.Scenario.Step(c.Step)
	for _, entry := range p.Journal.Entries().From(begin).Before(end).Of(record.Events) {
		job := entry.Event
		if !job.IsPublish() || job.Node != p.Site.BusLabel(earlier.Node) || job.Function == record.FindJob ||
			earlier.Call.TargetsMinions() && job.Function != earlier.Call.Function {
			continue
		}
		op, err := p.Try(ctx, s, lookUpJob(job.JID))
		if err != nil {
			return err
		}
		s.Done++
		p.Journal.Add(record.Entry{Operation: op})
	}
	return nil
}

func lookUpJob(jid string) engine.Command {
	return func(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
		op, _, err := runTool(ctx, p, s, s.Node, "salt-run", nil, []string{"jobs.lookup_jid", jid})
		return op, err
	}
}
