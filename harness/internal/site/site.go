// Package site brings up a scenario's nodes on a runtime, and reaches them only as an outsider could.
package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

const (
	pollPatience = 5 * time.Second
	// pollPause gathers entries into batches, since a call per event would cost more than the event.
	pollPause = 20 * time.Millisecond
	// pollsPerSecond lengthens the pause on a site of many hosts.
	pollsPerSecond = 400
)

// ErrDoesNotFit is wrapped when the machine's limits are too low for the fleet.
var ErrDoesNotFit = errors.New("the fleet does not fit")

// Spec is what to bring up, and where.
type Spec struct {
	Scenario        *scenario.Scenario
	Runtime         runtime.Runtime
	Master, Minions target.Target
	// Named has the Salts that the scenario gives to single daemons, by its words for them.
	Named     map[string]target.Target
	Transport string
	Seed      uint64
	Journal   *journal.Journal
	// Deployment, if set, is a running master that takes the place of the scenario's daemons.
	Deployment *Deployment
	// Own, if set, is the user's site, whose options the scenario's nodes have been given. Members are its minions that
	// each fleet imitates.
	Own     *own.Site
	Members map[string][]fleet.Member
	// Progress is told what the site is doing; total is 0 if there is nothing to count.
	Progress func(activity string, done, total int)
	// Abort is called when a daemon ends unasked or a host can no longer be observed.
	Abort func(cause error)
}

// Host is an agent and what it said of itself.
type Host struct {
	*runtime.Host
	Info agent.Host
	spec runtime.HostSpec
}

// Daemon is a master, a salt-api, a syndic or a real minion.
type Daemon struct {
	scenario.Node
	Host                *Host
	site                *Site
	salt                atomic.Pointer[installed]
	configured, running bool
	// changes are the options that restarts have added.
	changes []*value.Map
	// unfetched are the runners that have yet to bring a master the files of a user's site.
	unfetched []string
	// standsInFor names the fleet whose place a real minion takes.
	standsInFor string
	// behindBalancer is the own address of a cluster's master, and peerFolder the folder of one that has `cluster`.
	behindBalancer, peerFolder string
}

// Shard is part of a fleet.
type Shard struct {
	Name    string
	Host    *Host
	Minions fleet.Shard
	// Node is the fleet that the shard is part of, and MasterAddress the request port that its minions dial.
	Node           scenario.Node
	MasterAddress  string
	prefix, master string
}

// Site is a scenario's nodes.
type Site struct {
	spec    Spec
	network runtime.Network
	hosts   []*Host
	// Daemons are in the order in which they start; the default master is first.
	Daemons []*Daemon
	// Shards are there once the site is launched.
	Shards  []*Shard
	helpers []*helper

	secret, token string
	polls         sync.WaitGroup
	stopPolls     func()
	// observe polls a host until the site is closed.
	observe func(*Host)
	keys    *siteKeys
	markers atomic.Int64
	// configuring lets restarts change the files of one host in turn.
	configuring sync.Mutex

	mu    sync.Mutex // guards each daemon's running, and what follows
	links []*link
}

// New lays out a site. Nothing runs until Launch.
func New(spec Spec) *Site {
	s := &Site{spec: spec, stopPolls: func() {}, secret: "s" + rand.Text()}
	if own := spec.Scenario.Nodes[spec.Scenario.DefaultMaster()].Option("sharedsecret"); own != nil {
		s.secret = fmt.Sprint(own)
	}
	if spec.Deployment != nil {
		s.addHost(runtime.HostSpec{Name: "controller"})
	}
	for _, node := range s.daemonNodes() {
		s.addDaemon(node, s.targetOf(node.Role, node.Target))
	}
	for _, node := range spec.Scenario.NodesWith(scenario.HelperRoles...) {
		s.helpers = append(s.helpers, &helper{Node: node, host: s.addHost(runtime.HostSpec{Name: node.Name, Shell: node.Role != scenario.Web})})
	}
	return s
}

// daemonNodes lists the daemons in the order in which they start. A running deployment has none of ours.
func (s *Site) daemonNodes() []scenario.Node {
	if s.spec.Deployment != nil {
		return nil
	}
	first := s.spec.Scenario.Nodes[s.spec.Scenario.DefaultMaster()]
	nodes := []scenario.Node{first}
	for _, role := range scenario.DaemonRoles {
		nodes = append(nodes, slices.DeleteFunc(s.spec.Scenario.NodesWith(role), func(n scenario.Node) bool { return n.Name == first.Name })...)
	}
	return nodes
}

func (s *Site) addDaemon(node scenario.Node, first target.Target) *Daemon {
	d := &Daemon{Node: node, site: s}
	d.salt.Store(&installed{target: first})
	if master := s.spec.Scenario.HostOf(node); master != "" {
		d.Host = s.Daemon(master).Host
	} else {
		d.Host = s.addHost(runtime.HostSpec{Name: node.Name, Python: s.needsPython(), Shell: s.spec.Scenario.NeedsShell() || s.spec.Own != nil})
	}
	d.Host.makeRoomFor(first)
	d.Host.spec.Accounts = len(s.spec.Scenario.AccountsOn(node.Name)) > 0
	d.Host.spec.Disk = d.Host.spec.Disk || slices.Contains(s.spec.Scenario.Needs.Disks, node.Name)
	for _, named := range s.spec.Scenario.Needs.Targets[node.Name] {
		d.Host.makeRoomFor(s.targetOf(node.Role, named))
	}
	s.Daemons = append(s.Daemons, d)
	return d
}

func (h *Host) makeRoomFor(t target.Target) {
	h.spec.Folders, h.spec.Image = append(h.spec.Folders, t.Folders()...), cmp.Or(h.spec.Image, t.Image)
}

func (s *Site) addHost(spec runtime.HostSpec) *Host {
	host := &Host{spec: spec}
	s.hosts = append(s.hosts, host)
	return host
}

// Master returns the default master.
func (s *Site) Master() *Daemon { return s.Daemons[0] }

// DaemonsWith returns the daemons of a role.
func (s *Site) DaemonsWith(role scenario.Role) []*Daemon {
	return slices.DeleteFunc(slices.Clone(s.Daemons), func(d *Daemon) bool { return d.Role != role })
}

// Daemon returns the daemon of that name, which a valid scenario has.
func (s *Site) Daemon(name string) *Daemon {
	return s.Daemons[slices.IndexFunc(s.Daemons, func(d *Daemon) bool { return d.Name == name })]
}

// Launch starts the hosts. Whatever it returns, the caller must Close the site.
func (s *Site) Launch(ctx context.Context) error { return s.blameSpace(s.launchAll(ctx)) }

func (s *Site) launchAll(ctx context.Context) (err error) {
	s.spec.Progress("starting hosts", 0, 0)
	if s.network, err = s.spec.Runtime.NewNetwork(ctx); err != nil {
		return err
	}
	// The master's host comes first, since its limit decides whether the rest is worth starting, and how large a shard is.
	if err := s.launch(ctx, s.hosts[0]); err != nil {
		return err
	}
	for _, master := range s.DaemonsWith(scenario.Master) {
		if err := fleet.CheckOpenFiles(s.spec.Scenario.VirtualMinionsOf(master.Name), s.hosts[0].Info.OpenFiles); err != nil {
			return fmt.Errorf("%w: %w", ErrDoesNotFit, err)
		}
	}
	s.addShards(s.hosts[0].Info.OpenFiles)
	var group errgroup.Group
	group.SetLimit(4)
	for _, host := range s.hosts[1:] {
		group.Go(func() error { return s.launch(ctx, host) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Salt tells masters apart by address alone, and a minion has one port number for them all.
	for i, master := range s.DaemonsWith(scenario.Master) {
		if i > 0 && !master.Cluster && net.ParseIP(master.Host.Address).IsLoopback() {
			master.Host.Address = netfault.SpareLoopback()
		}
	}
	ctx, s.stopPolls = context.WithCancel(context.WithoutCancel(ctx))
	pause := max(pollPause, time.Duration(len(s.hosts))*time.Second/pollsPerSecond)
	s.observe = func(host *Host) { s.polls.Go(func() { s.poll(ctx, host, pause) }) }
	for _, host := range s.hosts {
		s.observe(host)
	}
	return nil
}

func (s *Site) launch(ctx context.Context, host *Host) (err error) {
	if host.Host, err = s.network.Launch(ctx, host.spec); err != nil {
		return err
	}
	if host.Info, err = host.Describe(ctx, host.Address); err != nil {
		return fmt.Errorf("the host of %s does not answer: %w", host.spec.Name, err)
	}
	if err := host.WatchSpace(ctx, agent.Space{Host: host.spec.Name, OwnFiles: host.OwnFiles}); err != nil {
		return err
	}
	return host.Write(ctx, target.GoLinks(host.Info)...)
}

func (s *Site) poll(ctx context.Context, host *Host, pause time.Duration) {
	for {
		entries, err := host.Poll(ctx, pollPatience)
		if ctx.Err() != nil {
			return
		} else if err != nil {
			entries = []record.Entry{{Gap: &record.Gap{Node: host.spec.Name, Reason: "lost its host: " + err.Error()}}}
		}
		for _, entry := range entries {
			if entry.Exit != nil && entry.Exit.AtStart {
				s.setRunning(s.Daemon(entry.Exit.Node), false)
			}
		}
		s.spec.Journal.Add(entries...)
		for _, entry := range entries {
			if exit := entry.Exit; exit != nil && !exit.Asked {
				s.spec.Abort(fmt.Errorf("%s ended unasked", exit.Node))
			} else if gap := entry.Gap; gap != nil {
				s.spec.Abort(fmt.Errorf("%s: %s", gap.Node, gap.Reason))
			}
		}
		if err != nil {
			return
		}
		time.Sleep(pause)
	}
}

// HostOf returns that of a daemon or a helper.
func (s *Site) HostOf(node string) *Host { return s.hostsByNode()[node] }

func (s *Site) hostsByNode() map[string]*Host {
	hostOf := map[string]*Host{}
	for _, h := range s.helpers {
		hostOf[h.Name] = h.host
	}
	for _, d := range s.Daemons {
		hostOf[d.Name] = d.Host
	}
	for _, shard := range s.Shards {
		hostOf[shard.Name] = shard.Host
	}
	return hostOf
}

// Close ends everything, and waits until it is gone.
func (s *Site) Close() error { return s.BeginClose()() }

// BeginClose returns as soon as the site adds no more to its record, with a wait for the hosts to be gone.
func (s *Site) BeginClose() (wait func() error) {
	s.stopPolls()
	s.polls.Wait()
	s.recordSpace()
	var group errgroup.Group
	for _, host := range s.hosts {
		if host.Host != nil {
			group.Go(host.Close)
		}
	}
	return func() error {
		err := group.Wait()
		if s.network != nil {
			err = errors.Join(err, s.network.Remove())
		}
		return err
	}
}

// Transport is the one that the site runs on.
func (s *Site) Transport() string { return s.spec.Transport }
