package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// mend ends a fault, and reports whether it took effect.
type mend = func(context.Context) (fired bool, err error)

// noticeable is the delay from which a slow link explains that a tool gave up on an answer.
const noticeable = 500 * time.Millisecond

// fault is one of a step's faults, ready to begin under an id.
type fault struct {
	kind  string
	nodes []string
	// excuses say what it may do to whose returns.
	excuses []record.Excuse
	begin   func(ctx context.Context, id string) (mend, error)
}

func (p *player) beginFaults(ctx context.Context, s *playing) error {
	faults := p.faultsOf(s)
	var excuses []record.Excuse
	for _, f := range faults {
		excuses = append(excuses, f.excuses...)
	}
	endExcuses, err := p.excuse(ctx, excuses...)
	s.mends = append(s.mends, endExcuses)
	if err != nil {
		return err
	}
	for _, f := range faults {
		mark := record.Fault{Step: s.Name, Kind: f.kind, Nodes: f.nodes}
		p.journal.Add(record.Entry{Fault: new(mark)})
		end, err := f.begin(ctx, s.Name+" "+f.kind)
		if err != nil {
			return err
		}
		s.faulted, s.mends = true, append(s.mends, func(ctx context.Context) (err error) {
			mark.End = true
			mark.Fired, err = end(ctx)
			p.journal.Add(record.Entry{Fault: &mark})
			return err
		})
	}
	return nil
}

// endFaults goes in reverse, so that the excuses end last.
func (p *player) endFaults(ctx context.Context, s *playing) (err error) {
	for _, end := range slices.Backward(s.mends) {
		err = errors.Join(err, end(ctx))
	}
	s.faulted, s.mends = false, nil
	return err
}

// faultsOf puts those on fleets first, so that their minions rejoin once the links and masters are back.
func (p *player) faultsOf(s *playing) []fault {
	var all []fault
	if f := s.Faults.Offline; f != nil {
		howMany := func(total int) int { return int(math.Ceil(f.Share * float64(total))) }
		all = append(all, p.fleetFault("offline", f.Nodes, record.Ends, (*agent.Client).Disconnect, howMany))
	}
	if f := s.Faults.StalledReaders; f != nil && f.Count > 0 {
		howMany := func(total int) int { return min(f.Count, total) }
		all = append(all, p.fleetFault("stalled-readers", f.Nodes, record.Holds, (*agent.Client).StallReaders, howMany))
	}
	for _, f := range s.Faults.OnLinks() {
		all = append(all, fault{string(f.Kind), f.Nodes, p.excusesOf(f), func(ctx context.Context, id string) (mend, error) {
			return p.site.BreakLinks(ctx, id, f)
		}})
	}
	for _, node := range s.Faults.Pause {
		all = append(all, p.daemonFault("pause", node, record.Holds, func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Pause(ctx, agent.Restraint{ID: id, Node: node})
		}))
	}
	if f := s.Faults.Limits; f != nil {
		all = append(all, p.daemonFault("limits", f.Node, record.Drops, func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Limit(ctx, agent.Restraint{ID: id, Node: f.Node, Limits: site.Confinement(f.Limits)})
		}))
	}
	if n := s.Faults.StalledListeners; n > 0 {
		all = append(all, p.daemonFault("stalled-listeners", s.Node, "", func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Stall(ctx, agent.Interference{ID: id, SockDir: d.SockDir(), Listeners: n})
		}))
	}
	for _, node := range s.Faults.Kill {
		all = append(all, fault{"kill", []string{node}, nil, func(ctx context.Context, _ string) (mend, error) {
			d := p.site.Daemon(node)
			return func(ctx context.Context) (bool, error) { return true, p.bringUp(ctx, d) }, p.kill(ctx, d)
		}})
	}
	return all
}

func (p *player) excusesOf(f scenario.LinkFault) []record.Excuse {
	switch {
	case f.Kind == netfault.Latency && f.Delay+f.Jitter < noticeable:
		return nil
	case !f.Kind.Cuts():
		return p.onLinks(record.Slows, f.Selects)
	case f.Kind == netfault.Partition:
		return p.onLinks(record.Holds, f.Selects)
	}
	return p.onLinks(record.Drops, f.Selects)
}

// daemonFault excuses nothing if it has no effect on returns.
func (p *player) daemonFault(kind, node string, effect record.Effect, begin func(ctx context.Context, d *site.Daemon, id string) error) fault {
	d := p.site.Daemon(node)
	f := fault{kind: kind, nodes: []string{node}, begin: func(ctx context.Context, id string) (mend, error) {
		id += " " + node
		return undoing(id, d.Host), begin(ctx, d, id)
	}}
	if effect != "" {
		f.excuses = p.onDaemon(effect, d)
	}
	return f
}

// afflict does something to some minions of a shard, and gives their ids.
type afflict = func(*agent.Client, context.Context, agent.SomeMinions) ([]string, error)

// fleetFault spreads a fault evenly over the shards of some fleets, or of all. Whom it excuses is known only then.
func (p *player) fleetFault(kind string, nodes []string, effect record.Effect, begin afflict, howMany func(total int) int) fault {
	return fault{kind, nodes, nil, func(ctx context.Context, id string) (mend, error) {
		var shards []*site.Shard
		total := 0
		for _, shard := range p.site.Shards {
			if len(nodes) == 0 || slices.Contains(nodes, shard.Node.Name) {
				shards, total = append(shards, shard), total+shard.Minions.Count
			}
		}
		excuse := record.Excuse{Effect: effect, Retries: scenario.Node{}.Retries()}
		var hosts []*site.Host
		wanted, before := howMany(total), 0
		for _, shard := range shards {
			after := before + shard.Minions.Count
			some := agent.SomeMinions{ID: id, Count: wanted*after/total - wanted*before/total}
			// A load plan measures how minions come back, and does not wait for it.
			if !p.scenario.IsPlan() {
				some.Rejoin = p.scenario.Patience
			}
			ids, err := begin(shard.Host.Client, ctx, some)
			if err != nil {
				return nil, err
			}
			excuse.Minions, hosts, before = append(excuse.Minions, ids...), append(hosts, shard.Host), after
		}
		endExcuse, err := p.excuse(ctx, excuse)
		return func(ctx context.Context) (bool, error) {
			fired, err := undoing(id, hosts...)(ctx)
			return fired, errors.Join(err, endExcuse(ctx))
		}, err
	}}
}

// undoing goes on even when the run has been given up, since a paused daemon could not be shut down.
func undoing(id string, hosts ...*site.Host) mend {
	return func(ctx context.Context) (fired bool, err error) {
		for _, host := range hosts {
			reached, undoErr := host.Undo(context.WithoutCancel(ctx), id)
			fired, err = fired || reached > 0, errors.Join(err, undoErr)
		}
		return fired, err
	}
}
