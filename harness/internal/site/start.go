package site

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	// startLimit bounds the wait for a port or socket, which shows no progress until it is there.
	startLimit   = 2 * time.Minute
	startLooking = 50 * time.Millisecond
)

// Start brings up the masters, then salt-api, the syndics and the real minions, then the fleet.
func (s *Site) Start(ctx context.Context) error {
	if s.spec.Deployment != nil {
		return s.attach(ctx)
	}
	if err := s.Attend(ctx, s.spec.Scenario); err != nil {
		return err
	}
	for _, prepare := range []func(context.Context) error{s.equip, s.startHelpers, s.openCluster} {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	masters := s.DaemonsWith(scenario.Master)
	s.spec.Progress("starting the master", 0, 0)
	if err := s.startAll(ctx, masters); err != nil {
		return err
	}
	if err := s.standIn(ctx); err != nil {
		return err
	}
	// Real minions go before the fleet: with their short timeouts they would starve behind it.
	others := slices.DeleteFunc(slices.Clone(s.Daemons[len(masters):]), func(d *Daemon) bool { return !d.StartsAtOnce() })
	if err := s.startAll(ctx, others); err != nil {
		return err
	}
	for _, shard := range s.Shards {
		address, err := s.route(ctx, shard.Host, shard.Node.Name, s.Daemon(shard.master))
		if err != nil {
			return err
		}
		shard.MasterAddress = s.requestAddress(address)
	}
	return s.startFleet(ctx)
}

// Manner is how a step starts a daemon.
type Manner struct {
	// NoWait goes on as soon as its process is there.
	NoWait bool
	// MayFail lets it end, or not get to serve within the Deadline. With NoWait it may end at any time.
	MayFail  bool
	Deadline time.Duration
}

// Started is how a start went. If the daemon has ended, there is an Exit.
type Started struct {
	Serves bool
	Exit   *record.Exit
}

// StartDaemon starts a daemon that is not running, and by default waits until it serves.
func (s *Site) StartDaemon(ctx context.Context, d *Daemon, manner Manner) (started Started, err error) {
	if s.Running(d) {
		return started, fmt.Errorf("%s is running already", d.Name)
	}
	from := s.spec.Journal.Entries().End()
	if err := s.start(ctx, d, manner.MayFail); err != nil || manner.NoWait {
		return started, err
	} else if !manner.MayFail {
		return Started{Serves: true}, s.awaitAll(ctx, from, []*Daemon{d})
	}
	trying, giveUp := context.WithTimeout(ctx, manner.Deadline)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer giveUp()
		started.Exit = s.exitOf(trying, d, from, manner.Deadline)
	})
	problem := s.awaitAll(trying, from, []*Daemon{d})
	giveUp()
	watching.Wait()
	if started.Serves = problem == nil && started.Exit == nil; started.Serves {
		return started, d.Host.Confirm(ctx, d.Name)
	}
	return started, context.Cause(ctx)
}

// exitOf waits for a daemon's end, and is nil if that does not come.
func (s *Site) exitOf(ctx context.Context, d *Daemon, from int, patience time.Duration) (exit *record.Exit) {
	_, _ = s.spec.Journal.Await(ctx, journal.Wait{
		From: from, Only: record.Others, Patience: patience, Done: func() bool { return exit != nil },
		Observe: func(_ int, entry record.Entry) bool {
			if entry.Exit != nil && entry.Exit.Node == d.Name {
				exit = entry.Exit
			}
			return false
		},
	})
	return exit
}

func (s *Site) startAll(ctx context.Context, daemons []*Daemon) error {
	from := s.spec.Journal.Entries().End()
	for _, d := range daemons {
		if err := s.start(ctx, d, false); err != nil {
			return err
		}
	}
	return s.awaitAll(ctx, from, daemons)
}

// awaitAll waits until some daemons serve, which were started at a position of the record.
func (s *Site) awaitAll(ctx context.Context, from int, daemons []*Daemon) error {
	for _, d := range daemons {
		var err error
		switch d.Role {
		case scenario.Master:
			if err = s.awaitMaster(ctx, d); err == nil {
				err = s.finishPrefetch(ctx, d)
			}
		case scenario.API:
			err = s.logIn(ctx, d)
		}
		if err != nil {
			return err
		}
	}
	return s.awaitSignIns(ctx, from, daemons)
}

// prepare gives a daemon its Salt and its files, before it first starts.
func (s *Site) prepare(ctx context.Context, d *Daemon) error {
	if d.configured {
		return nil
	}
	if err := s.install(ctx, d, d.salt.Load().target); err != nil {
		return err
	}
	s.configuring.Lock()
	defer s.configuring.Unlock()
	err := s.configure(ctx, d)
	d.configured = err == nil
	return err
}

func (s *Site) start(ctx context.Context, d *Daemon, mayFail bool) error {
	if err := s.prepare(ctx, d); err != nil {
		return err
	}
	var version string
	if d.Role == scenario.Master || len(s.spec.Scenario.Needs.Targets[d.Name]) > 0 {
		version = d.Version()
	}
	argv, env := d.startCommand()
	s.spec.Journal.Add(record.Entry{Start: &record.Start{
		Node: d.Name, Version: version, Role: string(d.Role), Above: s.spec.Scenario.Above(d.Name), StandsInFor: d.standsInFor,
		ResendAfter: d.ResendAfter(),
	}})
	confinement := Confinement(d.Limits)
	confinement.KeepZombies = d.Reap != nil && !*d.Reap
	s.setRunning(d, true) // Its end may be reported before the call returns.
	err := d.Host.Start(ctx, agent.Daemon{Node: d.Name, Argv: argv, Env: env, Confinement: confinement, MayFail: mayFail})
	if err != nil {
		s.setRunning(d, false)
	}
	return err
}

// Confinement puts a scenario's limits in the keeper's terms.
func Confinement(limits scenario.Limits) keeper.Confinement {
	return keeper.Confinement{OpenFiles: uint64(limits.OpenFiles), Memory: uint64(limits.Memory)}
}

func (s *Site) awaitMaster(ctx context.Context, master *Daemon) error {
	err := master.Host.await(ctx, master.Name, "its request port", func() (bool, error) {
		return master.Host.Listening(ctx, s.requestAddress(master.address()))
	})
	if err != nil || !s.watches() {
		return err
	}
	return master.Host.await(ctx, master.Name, "its event bus", func() (bool, error) {
		return master.Host.Watch(ctx, agent.Bus{Node: master.Name, Label: s.BusLabel(master.Name), SockDir: master.SockDir(), Release: master.Release()})
	})
}

func (h *Host) await(ctx context.Context, node, what string, ready func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < startLimit; time.Sleep(startLooking) {
		if ok, err := ready(); ok || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s did not open %s within %s%s", node, what, startLimit, h.logTail(ctx, node))
}

func (h *Host) logTail(ctx context.Context, node string) string {
	log, _ := h.Log(ctx, node)
	if log == "" {
		return ""
	}
	return fmt.Sprintf("\nThe log of %s ends:\n%s", node, agent.Tail(log))
}
