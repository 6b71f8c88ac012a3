package site

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/scenario"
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
	if err := s.openCluster(ctx); err != nil {
		return err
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

// StartDaemon starts a daemon that is not running, and waits until it serves.
func (s *Site) StartDaemon(ctx context.Context, d *Daemon) error {
	if s.Running(d) {
		return fmt.Errorf("%s is running already", d.Name)
	}
	return s.startAll(ctx, []*Daemon{d})
}

func (s *Site) startAll(ctx context.Context, daemons []*Daemon) error {
	from := s.spec.Journal.Entries().End()
	for _, d := range daemons {
		if err := s.start(ctx, d); err != nil {
			return err
		}
	}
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

func (s *Site) start(ctx context.Context, d *Daemon) error {
	if err := s.prepare(ctx, d); err != nil {
		return err
	}
	var version string
	if d.Role == scenario.Master || len(s.spec.Scenario.Needs.Targets[d.Name]) > 0 {
		version = d.Version()
	}
	argv, env := d.command("salt-"+string(d.Role), "-c", d.ConfigDir())
	s.spec.Journal.Add(record.Entry{Start: &record.Start{
		Node: d.Name, Version: version, Role: string(d.Role), Above: s.spec.Scenario.Above(d.Name), StandsInFor: d.standsInFor,
		ResendAfter: d.ResendAfter(),
	}})
	confinement := Confinement(d.Limits)
	confinement.KeepZombies = d.Reap != nil && !*d.Reap
	err := d.Host.Start(ctx, agent.Daemon{Node: d.Name, Argv: argv, Env: env, Confinement: confinement})
	s.setRunning(d, err == nil)
	return err
}

// Confinement puts a scenario's limits in the keeper's terms.
func Confinement(limits scenario.Limits) keeper.Confinement {
	return keeper.Confinement{OpenFiles: uint64(limits.OpenFiles), Memory: uint64(limits.Memory)}
}

func (s *Site) awaitMaster(ctx context.Context, master *Daemon) error {
	err := master.await(ctx, "its request port", func() (bool, error) {
		return master.Host.Listening(ctx, s.requestAddress(master.address()))
	})
	if err != nil || !s.watches() {
		return err
	}
	return master.await(ctx, "its event bus", func() (bool, error) {
		return master.Host.Watch(ctx, agent.Bus{Node: master.Name, Label: s.BusLabel(master.Name), SockDir: master.SockDir(), Release: master.Release()})
	})
}

func (d *Daemon) await(ctx context.Context, what string, ready func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < startLimit; time.Sleep(startLooking) {
		if ok, err := ready(); ok || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s did not open %s within %s%s", d.Name, what, startLimit, d.Host.logTail(ctx, d.Name))
}

func (h *Host) logTail(ctx context.Context, node string) string {
	log, _ := h.Log(ctx, node)
	if log == "" {
		return ""
	}
	return fmt.Sprintf("\nThe log of %s ends:\n%s", node, agent.Tail(log))
}
