package site

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/journal"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// startLimit bounds the wait for a port or socket, which shows no progress until it is there.
	startLimit   = 2 * time.Minute
	startLooking = 50 * time.Millisecond
	// startPatience covers a real minion's own retry delays.
	startPatience = 30 * time.Second
)

// Start brings up the master, then the real minions and salt-api, then the fleet.
func (s *Site) Start(ctx context.Context) error {
	if s.plan.Deployment != nil {
		return s.attach(ctx)
	}
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	for _, shard := range s.Shards {
		shard.MasterAddress = s.requestAddress()
	}
	awaited := map[string]string{}
	for _, d := range s.Daemons[1:] {
		if d.Role == scenario.Minion {
			awaited[d.Name] = d.Name
			if err := s.configureMinion(ctx, d); err != nil {
				return err
			}
		}
		if err := s.start(ctx, d, ""); err != nil {
			return err
		}
	}
	// Real minions go first: with their short timeouts they would starve behind a fleet.
	if err := s.awaitMinions(ctx, "starting real minions", awaited); err != nil {
		return err
	}
	for _, api := range s.plan.Scenario.NodesWith(scenario.API) {
		if err := s.logIn(ctx, s.Daemon(api.Name)); err != nil {
			return err
		}
	}
	return s.startFleet(ctx)
}

func (s *Site) startMaster(ctx context.Context) error {
	s.plan.Progress("starting the master", 0, 0)
	master := s.Master()
	argv, env := master.target.Command(master.Host.Info, "salt-master", "--version")
	output, err := master.Host.Run(ctx, agent.Command{Argv: argv, Env: env, Deadline: startLimit})
	if err != nil {
		return err
	} else if output.Status != 0 {
		return fmt.Errorf("salt-master --version exited with %d\n%s", output.Status, agent.Tail(string(output.Stderr)))
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(output.Stdout)), "salt-master ")
	if err := s.configureMaster(ctx, version); err != nil {
		return err
	}
	if err := s.start(ctx, master, version); err != nil {
		return err
	}
	err = master.await(ctx, "its request port", func() (bool, error) { return master.Host.Listening(ctx, s.requestAddress()) })
	if err != nil {
		return err
	}
	return master.await(ctx, "its event bus", func() (bool, error) {
		return master.Host.Watch(ctx, agent.Bus{Node: master.Name, SockDir: master.SockDir()})
	})
}

func (s *Site) start(ctx context.Context, d *Daemon, version string) error {
	argv, env := d.target.Command(d.Host.Info, "salt-"+string(d.Role), "-c", d.ConfigDir())
	s.plan.Journal.Add(record.Entry{Start: &record.Start{Node: d.Name, Version: version}})
	err := d.Host.Start(ctx, agent.Daemon{Node: d.Name, Argv: argv, Env: env})
	d.running = err == nil
	return err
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

// awaitMinions waits for each id to be ready. awaited maps the ids to their nodes, and is emptied.
// A virtual minion says so itself; a real one is ready when its start event arrives.
func (s *Site) awaitMinions(ctx context.Context, activity string, awaited map[string]string) error {
	total := len(awaited)
	quiet, err := s.plan.Journal.Await(ctx, journal.Wait{
		Patience: startPatience,
		Observe: func(entry record.Entry) bool {
			before := len(awaited)
			if entry.Ready != nil {
				delete(awaited, entry.Ready.Minion)
			} else if entry.Event != nil {
				id := strings.TrimSuffix(strings.TrimPrefix(entry.Event.Tag, "salt/minion/"), "/start")
				if awaited[id] == id && entry.Event.Tag == "salt/minion/"+id+"/start" {
					s.plan.Journal.Add(record.Entry{Ready: &record.Ready{Node: id, Minion: id}})
				}
			}
			return len(awaited) < before
		},
		Done: func() bool {
			if total > 0 {
				s.plan.Progress(activity, total-len(awaited), total)
			}
			return len(awaited) == 0
		},
	})
	if err != nil || quiet == 0 {
		return err
	}
	missing := slices.Sorted(maps.Keys(awaited))
	node := awaited[missing[0]]
	return fmt.Errorf("%d of %d minions did not join (%s)%s%s", len(missing), total, result.Ranges(missing),
		s.hostsByNode()[node].logTail(ctx, node), s.Master().Host.logTail(ctx, s.Master().Name))
}

// Stop sends a daemon SIGTERM and records the outcome, unless it has been stopped already.
func (s *Site) Stop(ctx context.Context, d *Daemon) error {
	s.mu.Lock()
	running := d.running
	d.running = false
	s.mu.Unlock()
	if !running {
		return nil
	}
	stop, err := d.Host.Stop(ctx, agent.Stopping{Node: d.Name, Patience: s.plan.Scenario.Patience})
	if err != nil {
		return err
	}
	// The exit comes by another way, and the checks need it before the record ends.
	exited := false
	_, err = s.plan.Journal.Await(ctx, journal.Wait{
		Patience: startPatience,
		Observe: func(entry record.Entry) bool {
			exited = exited || entry.Exit != nil && entry.Exit.Node == d.Name
			return false
		},
		Done: func() bool { return exited },
	})
	s.plan.Journal.Add(record.Entry{Stop: &stop})
	return err
}
