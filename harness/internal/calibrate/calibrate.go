// Package calibrate gives real and virtual minions the same work in turn, on one master, and records what each kind
// cost that master and what came of it.
package calibrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Rig is a site with its two kinds of minion. It lasts from one phase to the next.
type Rig struct {
	player *engine.Player
	master *site.Daemon
	sides  [2]*side
	size   int
	// stall is for how long a phase stops the master's workers.
	stall time.Duration
	// offset is how much of the master's log has been counted, and idle the cores that it uses with nothing to do.
	offset int64
	idle   float64
}

// side is the minions of one kind, with what they have cost in the phase under way.
type side struct {
	minions
	name, prefix string
	online       bool
	expense      record.Expense
}

// phase is one kind of work. The sides take turns for some rounds, so that a machine's moods fall on both.
type phase struct {
	name   string
	rounds int
	// alone takes the other side offline, since the work would reach it too.
	alone bool
	work  func(*Rig, context.Context, *side) error
}

var phases = []phase{
	{"start-up", 3, false, (*Rig).startUp},
	{"ping", 4, false, (*Rig).pings},
	{"highstate", 3, false, (*Rig).highstate},
	{"sync", 2, false, (*Rig).sync},
	{"stall", 1, false, (*Rig).stalledReturn},
	{"rotation", 1, true, (*Rig).rotation},
	{"restart", 1, true, (*Rig).restart},
}

// Phases names them, in their usual order.
func Phases() (names []string) {
	for _, p := range phases {
		names = append(names, p.name)
	}
	return names
}

// Play runs a phase, and records it under the name of a step.
func (r *Rig) Play(ctx context.Context, p *engine.Player, step, name string, stall time.Duration) error {
	if r.stall = stall; r.player == nil {
		if err := r.prepare(ctx, p); err != nil {
			return err
		}
	}
	chosen := phases[slices.Index(Phases(), name)]
	order := r.sides
	if !order[0].online {
		slices.Reverse(order[:])
	}
	for _, s := range order {
		s.expense = record.Expense{Requests: map[string]int{}, Outcome: map[string]int{}}
	}
	for range chosen.rounds {
		for i, s := range order {
			p.Progress(fmt.Sprintf("%s, with the %s minions", name, s.name), 0, 0)
			if err := r.set(ctx, order[1-i], order[1-i].online && !chosen.alone); err != nil {
				return err
			}
			if err := r.set(ctx, s, true); err != nil {
				return err
			}
			if err := chosen.work(r, ctx, s); err != nil {
				return fmt.Errorf("with the %s minions: %w", s.name, err)
			}
		}
	}
	p.Journal.Add(record.Entry{Calibration: &record.Calibration{
		Step: step, Minions: r.size, Real: r.sides[0].expense, Virtual: r.sides[1].expense,
	}})
	return nil
}

// idleSample is for how long the master is watched with nothing to do.
const idleSample = 4 * time.Second

// prepare has keys made and accepted, and the master's workers load what they load on first use.
func (r *Rig) prepare(ctx context.Context, p *engine.Player) error {
	r.player, r.master, r.size = p, p.Site.Master(), p.Scenario.VirtualMinions()
	daemons := p.Site.DaemonsWith(scenario.Minion)
	r.sides = [2]*side{
		{minions: &realMinions{player: p, daemons: daemons}, name: "real", prefix: RealPrefix, online: true},
		{minions: &virtualMinions{shards: p.Site.Shards}, name: "virtual", prefix: p.Site.Shards[0].Node.Prefix},
	}
	if err := r.master.Host.OpenPublisher(ctx, publisher.Config{Access: publisher.Access{ConfigDir: r.master.ConfigDir()}}); err != nil {
		return err
	}
	p.Progress("warming the master up", 0, 0)
	for _, s := range r.sides {
		s.expense = record.Expense{Requests: map[string]int{}, Outcome: map[string]int{}}
		if err := r.set(ctx, s, true); err != nil {
			return err
		}
		if err := r.highstate(ctx, s); err != nil {
			return err
		}
	}
	if len(r.sides[1].expense.Requests) == 0 {
		return ErrSilentMaster
	}
	if err := r.highstate(ctx, r.sides[1]); err != nil {
		return err
	}
	return r.measureIdle(ctx)
}

func (r *Rig) measureIdle(ctx context.Context) error {
	before, err := r.read(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := engine.Pause(ctx, idleSample); err != nil {
		return err
	}
	after, err := r.read(ctx)
	r.idle = (after.CPU - before.CPU).Seconds() / time.Since(start).Seconds()
	return err
}

func (r *Rig) set(ctx context.Context, s *side, online bool) error {
	if s.online == online {
		return nil
	} else if s.online = online; !online {
		return s.stop(ctx)
	} else if err := s.start(ctx); err != nil {
		return err
	}
	return r.awaitQuiet(ctx, &record.Expense{Requests: map[string]int{}}, shortQuiet)
}

// read gives the requests that the master has logged since the last call.
func (r *Rig) read(ctx context.Context) (agent.Expense, error) {
	const publishPort = 0
	expense, err := r.master.Host.Expense(ctx, agent.ExpenseQuery{Node: r.master.Name, Offset: r.offset, PublishPort: r.master.Host.Info.Ports[publishPort]})
	if err == nil {
		r.offset = expense.Offset
	}
	return expense, err
}
