package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Fault is a kind of fault.
type Fault interface {
	scenario.Fault
	// Begin puts it in force.
	Begin(ctx context.Context, p *Player, o *Occasion) error
}

// Occasion is one fault from its beginning to its end.
type Occasion struct {
	Step *scenario.Step
	// ID is its own among all that are in force, on any host.
	ID string

	player *Player
	kind   string
	outage *outage
}

// Excuse says what the fault may do to whose returns. It comes before the fault acts, unless only acting tells whom.
func (o *Occasion) Excuse(ctx context.Context, excuses ...record.Excuse) error {
	end, err := o.player.Excuse(ctx, excuses...)
	o.outage.ends = append(o.outage.ends, end)
	return err
}

// Undo ends what a fault did, and reports whether that took effect.
type Undo func(context.Context) (tookEffect bool, err error)

// Act records that the fault acts on some nodes, has it do so, and keeps the way to undo that.
func (o *Occasion) Act(nodes []string, act func() (Undo, error)) error {
	mark := record.Fault{Step: o.Step.Name, Kind: o.kind, Nodes: nodes}
	o.player.Journal.Add(record.Entry{Fault: new(mark)})
	undo, err := act()
	if err != nil {
		return err
	}
	o.outage.ends = append(o.outage.ends, func(ctx context.Context) (err error) {
		mark.End = true
		mark.Fired, err = undo(ctx)
		o.player.Journal.Add(record.Entry{Fault: &mark})
		return err
	})
	return nil
}

// outage is the faults that began with one step.
type outage struct {
	mu   sync.Mutex
	ends []func(context.Context) error
}

// end goes in reverse, so that each excuse outlasts its fault. It reports whether anything was still in force.
func (o *outage) end(ctx context.Context) (wasInForce bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, end := range slices.Backward(o.ends) {
		err = errors.Join(err, end(ctx))
	}
	wasInForce, o.ends = len(o.ends) > 0, nil
	return wasInForce, err
}

// EndFaults ends those of a step before their time, and reports whether it had any.
func (p *Player) EndFaults(ctx context.Context, s *Playing) (bool, error) { return s.outage.end(ctx) }

func (p *Player) underFaults(ctx context.Context, s *Playing, work func() error) (err error) {
	s.outage = &outage{}
	for _, fault := range s.Faults {
		kind := fault.About().Name
		occasion := &Occasion{Step: s.Step, ID: fmt.Sprint(kind, " ", p.timeline.occasions.Add(1)), player: p, kind: kind, outage: s.outage}
		if err = fault.(Fault).Begin(ctx, p, occasion); err != nil {
			break
		}
	}
	if err == nil && s.FaultsFor > 0 {
		p.timeline.endAfter(s.FaultsFor, s.outage)
		return work()
	}
	if err == nil {
		err = work()
	}
	_, endErr := s.outage.end(ctx)
	return errors.Join(err, endErr)
}

// timeline ends the outages that have a duration of their own, whichever steps are under way by then.
type timeline struct {
	occasions atomic.Int64

	start   sync.Once
	running sync.WaitGroup
	// due ends to have the outages end at once, and alive to have their ends give up.
	due, alive    context.Context
	hurry, giveUp context.CancelFunc
	mu            sync.Mutex
	problem       error
}

func (t *timeline) begin() {
	t.start.Do(func() {
		t.alive, t.giveUp = context.WithCancel(context.Background())
		t.due, t.hurry = context.WithCancel(t.alive)
	})
}

func (t *timeline) endAfter(span time.Duration, o *outage) {
	t.begin()
	t.running.Go(func() {
		_ = Pause(t.due, span) // Being hurried is no problem.
		_, err := o.end(t.alive)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.problem = errors.Join(t.problem, err)
	})
}

// await waits until no fault is in force, and gives what went wrong in ending them.
func (t *timeline) await(ctx context.Context) error {
	t.begin()
	defer context.AfterFunc(ctx, t.giveUp)()
	t.running.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	problem := t.problem
	t.problem = nil
	return problem
}

// cutShort ends the faults that are still in force, since a paused daemon could not be shut down.
func (t *timeline) cutShort(ctx context.Context) error {
	t.begin()
	defer t.giveUp()
	t.hurry()
	return t.await(ctx)
}
