package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// link is a proxy between a node and a master, on the node's host.
type link struct {
	host    *Host
	node    string
	master  *Daemon
	toxic   bool
	address string
	// cuts counts the faults that keep data from passing.
	cuts int
}

func (l *link) id() string { return l.node + " to " + l.master.Name }

// mastersOf gives the value of a daemon's `master` option.
func (s *Site) mastersOf(ctx context.Context, d *Daemon) (any, error) {
	var all []string
	for _, name := range d.Masters {
		address, err := s.route(ctx, d.Host, d.Name, s.Daemon(name))
		if err != nil {
			return nil, err
		} else if d.ByName {
			address = s.hostName(s.Daemon(name))
		}
		all = append(all, address)
	}
	if d.ByName {
		if err := s.nameHosts(ctx, d.Host); err != nil {
			return nil, err
		}
	}
	if len(all) == 1 && !d.usesOneMaster() {
		return all[0], nil
	}
	return all, nil
}

// route gives the address at which a node finds a master: a proxy's, if the scenario is going to break that link.
func (s *Site) route(ctx context.Context, host *Host, node string, master *Daemon) (string, error) {
	proxied, toxic := s.spec.Scenario.Proxied(node, master.Name)
	if !proxied {
		return master.Host.Address, nil
	}
	if known := s.linksWhere(func(l *link) bool { return l.host == host && l.node == node && l.master == master }); len(known) > 0 {
		return known[0].address, nil
	}
	l := &link{host: host, node: node, master: master, toxic: toxic}
	err := s.open(ctx, l)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = append(s.links, l)
	return l.address, err
}

func (s *Site) open(ctx context.Context, l *link) (err error) {
	l.address, err = l.host.OpenLink(ctx, agent.Link{
		ID: l.id(), Master: l.master.Host.Address, Ports: []int{s.port(publishPort), s.port(requestPort)}, Toxic: l.toxic,
	})
	return err
}

func (s *Site) linksWhere(wanted func(*link) bool) []*link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.links), func(l *link) bool { return !wanted(l) })
}

func (s *Site) reachable(d *Daemon, master string) bool {
	cut := s.linksWhere(func(l *link) bool { return l.node == d.Name && l.master.Name == master && l.cuts > 0 })
	return len(cut) == 0 && s.Running(s.Daemon(master))
}

// hostName is under .test, which no DNS serves, and leaves out the node's name, which need not be fit for a host.
func (s *Site) hostName(master *Daemon) string {
	return fmt.Sprintf("master-%d.saltsim.test", slices.Index(s.Daemons, master)+1)
}

func (s *Site) nameHosts(ctx context.Context, host *Host) error {
	var lines strings.Builder
	for _, l := range s.linksWhere(func(l *link) bool { return l.host == host }) {
		fmt.Fprintln(&lines, l.address, s.hostName(l.master))
	}
	return host.NameHosts(ctx, agent.HostNames{Lines: lines.String(), OwnFiles: host.OwnFiles})
}

// Move gives a master a new address, as the minions that know it by name see it.
func (s *Site) Move(ctx context.Context, master *Daemon) error {
	for _, l := range s.linksWhere(func(l *link) bool { return l.master == master && s.spec.Scenario.Nodes[l.node].ByName }) {
		if err := errors.Join(s.open(ctx, l), s.nameHosts(ctx, l.host)); err != nil {
			return err
		}
	}
	return nil
}

// BreakLinks starts a fault of the network. Its undo function ends it, and reports whether it met any traffic.
func (s *Site) BreakLinks(ctx context.Context, id string, selected scenario.Links, fault netfault.Fault) (undo func(context.Context) (bool, error), err error) {
	// A daemon that has yet to start needs its links now, so that it starts under the fault.
	for _, d := range s.Daemons {
		for _, master := range d.Masters {
			if _, err := s.route(ctx, d.Host, d.Name, s.Daemon(master)); err != nil {
				return nil, err
			}
		}
	}
	links := s.linksWhere(func(l *link) bool { return selected.Selects(l.node, l.master.Name) })
	countCuts := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, l := range links {
			if fault.Kind.Cuts() {
				l.cuts += n
			}
		}
	}
	for _, l := range links {
		if err := l.host.BreakLink(ctx, agent.LinkFault{ID: id + " " + l.id(), Link: l.id(), Fault: fault}); err != nil {
			return nil, err
		}
	}
	countCuts(1)
	return func(ctx context.Context) (met bool, err error) {
		countCuts(-1)
		for _, l := range links {
			n, undoErr := l.host.Undo(context.WithoutCancel(ctx), id+" "+l.id())
			met, err = met || n > 0, errors.Join(err, undoErr)
		}
		return met, err
	}, nil
}
