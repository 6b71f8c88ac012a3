package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// mend ends a fault, and reports whether it took effect.
type mend = func(context.Context) (fired bool, err error)

// fault is one of a step's faults, ready to begin under an id.
type fault struct {
	kind  string
	nodes []string
	// cuts says that returns may be lost to it.
	cuts  bool
	begin func(ctx context.Context, id string) (mend, error)
}

func (p *player) beginFaults(ctx context.Context, s *playing) error {
	faults := p.faultsOf(s)
	if slices.ContainsFunc(faults, func(f fault) bool { return f.cuts }) {
		s.mends = append(s.mends, p.excuse())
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

// endFaults goes in reverse, so that the excuse outlasts them all.
func (p *player) endFaults(ctx context.Context, s *playing) (err error) {
	for _, end := range slices.Backward(s.mends) {
		err = errors.Join(err, end(ctx))
	}
	s.faulted, s.mends = false, nil
	return err
}

func (p *player) faultsOf(s *playing) []fault {
	var all []fault
	for _, f := range s.Faults.OnLinks() {
		all = append(all, fault{string(f.Kind), f.Nodes, f.Kind.Cuts(), func(ctx context.Context, id string) (mend, error) {
			return p.site.BreakLinks(ctx, id, f)
		}})
	}
	for _, node := range s.Faults.Pause {
		all = append(all, p.onDaemon("pause", node, true, func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Pause(ctx, agent.Restraint{ID: id, Node: node})
		}))
	}
	if f := s.Faults.Limits; f != nil {
		all = append(all, p.onDaemon("limits", f.Node, true, func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Limit(ctx, agent.Restraint{ID: id, Node: f.Node, Limits: site.Confinement(f.Limits)})
		}))
	}
	if n := s.Faults.StalledListeners; n > 0 {
		all = append(all, p.onDaemon("stalled-listeners", s.Node, false, func(ctx context.Context, d *site.Daemon, id string) error {
			return d.Host.Stall(ctx, agent.Interference{ID: id, SockDir: d.SockDir(), Listeners: n})
		}))
	}
	for _, node := range s.Faults.Kill {
		all = append(all, fault{"kill", []string{node}, true, func(ctx context.Context, _ string) (mend, error) {
			d := p.site.Daemon(node)
			return func(ctx context.Context) (bool, error) { return true, p.bringUp(ctx, d) }, p.site.Kill(ctx, d)
		}})
	}
	if f := s.Faults.Offline; f != nil {
		all = append(all, p.onFleets("offline", f.Nodes, (*agent.Client).Disconnect, func(total int) int { return int(math.Ceil(f.Share * float64(total))) }))
	}
	if f := s.Faults.StalledReaders; f != nil && f.Count > 0 {
		all = append(all, p.onFleets("stalled-readers", f.Nodes, (*agent.Client).StallReaders, func(total int) int { return min(f.Count, total) }))
	}
	return all
}

func (p *player) onDaemon(kind, node string, cuts bool, begin func(ctx context.Context, d *site.Daemon, id string) error) fault {
	return fault{kind, []string{node}, cuts, func(ctx context.Context, id string) (mend, error) {
		d, id := p.site.Daemon(node), id+" "+node
		return undoing(id, d.Host), begin(ctx, d, id)
	}}
}

// onFleets spreads a fault evenly over the shards of some fleets, or of all.
func (p *player) onFleets(kind string, nodes []string, begin func(*agent.Client, context.Context, agent.SomeMinions) error, howMany func(total int) int) fault {
	return fault{kind, nodes, true, func(ctx context.Context, id string) (mend, error) {
		var shards []*site.Shard
		total := 0
		for _, shard := range p.site.Shards {
			if len(nodes) == 0 || slices.Contains(nodes, shard.Node.Name) {
				shards, total = append(shards, shard), total+shard.Minions.Count
			}
		}
		var hosts []*site.Host
		wanted, before := howMany(total), 0
		for _, shard := range shards {
			after := before + shard.Minions.Count
			if err := begin(shard.Host.Client, ctx, agent.SomeMinions{ID: id, Count: wanted*after/total - wanted*before/total}); err != nil {
				return nil, err
			}
			hosts, before = append(hosts, shard.Host), after
		}
		return undoing(id, hosts...), nil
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
