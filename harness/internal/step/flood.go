package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Flood has the virtual minions send returns back to back.
type Flood struct {
	scenario.Place
	Returns int           `yaml:"returns,required" doc:"How many."`
	Size    scenario.Size `yaml:"size" doc:"The text in each."`
	Failing int           `yaml:"failing" doc:"How many of them hold a failed state."`
	Senders int           `yaml:"senders" default:"8" doc:"How many minions send at once."`
}

var errWedged = errors.New("the master stopped acknowledging returns")

// About implements document.Kind.
func (*Flood) About() document.About {
	return document.About{Name: "flood", Doc: "The fleet sends the results of state runs that nobody asked for, back to back."}
}

// Traits implements scenario.Action.
func (f *Flood) Traits() scenario.Traits {
	return scenario.Traits{Unit: "return", HasHalves: true, SendsFailures: f.Failing > 0, IsHarmless: true, Progress: &scenario.Progress{
		OfMaster: true,
		Reached:  func(done int) string { return "the master acknowledged all " + result.Count(done, "return") },
		Stalled: func(done, want int) string {
			return fmt.Sprintf("the master acknowledged %d of %d returns", done, want)
		},
	}}
}

// Validate implements scenario.Action.
func (f *Flood) Validate(v *scenario.Validator, step *scenario.Step) {
	v.Within(f.Line, "returns", f.Returns, 1, 10_000_000)
	v.Within(f.Line, "failing", f.Failing, 0, f.Returns)
	v.Within(f.Line, "size", int(f.Size), 0, 50<<20)
	v.Within(f.Line, "senders", f.Senders, 1, 10_000)
	fleets := v.NodesWith(scenario.Fleet)
	if !slices.ContainsFunc(fleets, func(n scenario.Node) bool { return n.Virtual == nil || *n.Virtual > 0 }) {
		v.Problem(f.Line, "a flood needs at least one virtual minion")
	} else if slices.ContainsFunc(fleets, func(n scenario.Node) bool { return !slices.Equal(n.Masters, []string{v.DefaultMaster()}) }) {
		v.Problem(f.Line, "a flood needs every fleet to be on the default master")
	}
	for _, other := range v.Beside(step) {
		if _, floods := other.Action.(*Flood); floods && slices.Contains(v.Earlier, other.Name) {
			v.Problem(step.Line, "two floods cannot run in parallel; raise the senders of one instead")
		}
	}
}

// Need implements scenario.Action.
func (*Flood) Need(n *scenario.Needs, step *scenario.Step) { n.VirtualMinions = "step " + step.Name }

// Play implements engine.Action.
func (f *Flood) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.InHalves(ctx, s, f.Returns, func(until int) error { return f.send(ctx, p, s, until) })
}

// send goes on until that many of the step's returns are acknowledged. If the master stalls under a fault, it ends
// the fault to see whether the master revives; only then are the later steps worth running.
func (f *Flood) send(ctx context.Context, p *engine.Player, s *engine.Playing, until int) error {
	ctx, refused := context.WithCancelCause(ctx)
	defer refused(nil)
	from := p.Journal.Entries().End()
	f.startSenders(ctx, p.Site.Shards, s.Done, until, refused)
	quiet, err := f.awaitAcks(ctx, p, s, &from, until)
	if quiet == 0 {
		return err
	}
	p.Stalled(ctx, &record.Stall{Step: s.Name, Done: s.Done, Want: f.Returns, Quiet: quiet}, p.Site.Master())
	hadFaults, err := p.EndFaults(ctx, s)
	if err != nil {
		return err
	}
	if hadFaults {
		if quiet, err = f.awaitAcks(ctx, p, s, &from, until); quiet == 0 {
			return err
		}
	}
	for _, shard := range p.Site.Shards {
		if err := shard.Host.StopFlood(ctx); err != nil {
			return err
		}
	}
	return errWedged
}

// startSenders spreads the returns from done to until over the shards.
func (f *Flood) startSenders(ctx context.Context, shards []*site.Shard, done, until int, refused func(error)) {
	failing := f.Failing*until/f.Returns - f.Failing*done/f.Returns
	for i, shard := range shards {
		share := func(n int) int { return fleet.ShardOf(n, i+1, len(shards)).Count }
		part := fleet.Flood{Returns: share(until - done), Failing: share(failing), Size: int(f.Size), Senders: max(1, share(f.Senders))}
		go func() {
			if err := shard.Host.Flood(ctx, part); err != nil {
				refused(fmt.Errorf("a return was not taken: %w", err))
			}
		}()
	}
}

// awaitAcks counts acknowledgements from the position at next on, which it advances.
func (f *Flood) awaitAcks(ctx context.Context, p *engine.Player, s *engine.Playing, next *int, until int) (quiet time.Duration, err error) {
	return p.Journal.Await(ctx, journal.Wait{
		From: *next, Patience: p.Scenario.Patience,
		Observe: func(position int, entry record.Entry) bool {
			*next = position + 1
			if entry.Ack != nil {
				s.Done++
			}
			return entry.Ack != nil
		},
		Done: func() bool {
			p.Progress(s.Name, s.Done, f.Returns)
			return s.Done >= until
		},
	})
}
