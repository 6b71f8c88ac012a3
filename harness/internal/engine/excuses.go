package engine

import (
	"context"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Excuse starts a time in which the returns of some minions may be late or missing.
func (p *Player) Excuse(ctx context.Context, excuses ...record.Excuse) (end func(context.Context) error, err error) {
	// Whether a job came before or after decides what is excused, and its event may still be on its way.
	if len(excuses) > 0 {
		err = p.Site.CatchUp(ctx)
	}
	var ends []record.Entry
	for _, excuse := range excuses {
		excuse.ID = int(p.excuses.Add(1))
		p.Journal.Add(record.Entry{Excuse: &excuse})
		ends = append(ends, record.Entry{Excuse: &record.Excuse{ID: excuse.ID, End: true}})
	}
	return func(ctx context.Context) (err error) {
		if len(ends) > 0 {
			err = p.Site.CatchUp(ctx)
		}
		p.Journal.Add(ends...)
		return err
	}, err
}

// ExcusesOnLinks gives an excuse for each of the selected links.
func (p *Player) ExcusesOnLinks(effect record.Effect, selects func(node, master string) bool) (excuses []record.Excuse) {
	for _, node := range p.Scenario.NodesWith(scenario.Minion, scenario.Fleet, scenario.Syndic) {
		retries := node.Retries()
		// Virtual minions copy Salt's, which spends all its tries at once on broken TCP connections. That is no fault of the site's.
		if node.Role == scenario.Fleet && effect == record.Drops && p.Site.Transport() != "zeromq" {
			retries = 0
		}
		for _, master := range node.Masters {
			if selects(node.Name, master) {
				excuses = append(excuses, record.Excuse{Effect: effect, Nodes: p.minionsOf(node), Masters: p.busesOf(master), Retries: retries})
			}
		}
	}
	return excuses
}

// ExcusesOnDaemon gives the excuses for what is done to a daemon. Nothing passes through salt-api on its way to a bus.
func (p *Player) ExcusesOnDaemon(effect record.Effect, d *site.Daemon) []record.Excuse {
	switch d.Role {
	case scenario.Minion:
		return []record.Excuse{{Effect: effect, Nodes: []string{d.Name}, Retries: d.Retries()}}
	case scenario.Syndic:
		return p.ExcusesOnLinks(effect, func(node, _ string) bool { return node == d.Name })
	case scenario.Master:
		// The master's own name stands for the tools that talk to it.
		excuses := p.ExcusesOnLinks(effect, func(_, master string) bool { return master == d.Name })
		standIns := slices.DeleteFunc(p.nodesBelow(d.Name), func(node string) bool {
			return slices.ContainsFunc(excuses, func(e record.Excuse) bool { return slices.Contains(e.Nodes, node) })
		})
		return append(excuses, record.Excuse{Effect: effect, Nodes: append(standIns, d.Name), Masters: p.busesOf(d.Name)})
	}
	return []record.Excuse{{Effect: effect, Nodes: []string{d.Name}}}
}

// minionsOf names the real minions and shards whose returns pass through a node.
func (p *Player) minionsOf(node scenario.Node) (nodes []string) {
	switch node.Role {
	case scenario.Syndic:
		return p.nodesBelow(node.Host)
	case scenario.Minion:
		return []string{node.Name}
	}
	for _, shard := range p.Site.Shards {
		if shard.Node.Name == node.Name {
			nodes = append(nodes, shard.Name)
		}
	}
	return nodes
}

func (p *Player) nodesBelow(master string) (nodes []string) {
	for _, d := range p.Site.DaemonsWith(scenario.Minion) {
		if slices.ContainsFunc(d.Masters, func(own string) bool { return slices.Contains(p.busesOf(own), master) }) {
			nodes = append(nodes, d.Name)
		}
	}
	for _, shard := range p.Site.Shards {
		if p.Scenario.Reaches(master, shard.Name) {
			nodes = append(nodes, shard.Name)
		}
	}
	return nodes
}

// busesOf lists a master, the others of its cluster, and those to which its syndics pass returns on.
func (p *Player) busesOf(master string) []string {
	return slices.Concat([]string{master}, p.Scenario.PeersOf(master), p.Scenario.Above(master))
}

// wentDown starts the excuses for a daemon that has ended, or is about to, until it is brought up again.
func (p *Player) wentDown(ctx context.Context, d *site.Daemon, orderly bool) error {
	// While a master is down nobody listens to its bus, and a syndic takes the returns that it holds with it.
	effect := record.Ends
	if orderly && d.Role == scenario.Minion {
		effect = record.Stops
	}
	if _, already := p.down.Load(d.Name); already {
		return nil
	}
	end, err := p.Excuse(ctx, p.ExcusesOnDaemon(effect, d)...)
	p.down.Store(d.Name, end)
	return err
}
