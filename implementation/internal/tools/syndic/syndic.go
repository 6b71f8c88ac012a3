// Package syndic is salt-syndic: a minion of one or more masters above that
// republishes their jobs through the master below, and sends that master's
// returns and events up. Either master may be ours or Salt's.
package syndic

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const (
	// maxWaitingJobs bounds the jobs from above that the master below has yet to take.
	maxWaitingJobs = 10_000
	rejoinInterval = 200 * time.Millisecond
)

type syndic struct {
	*Config
	below   *localclient.Client
	uplinks []*uplink
	jobs    chan *protocol.Job
	origins origins
}

// Run relays until ctx ends or every master above has refused the syndic for good.
func Run(ctx context.Context, cfg *Config) error {
	config.WarnOfUnimplemented(cfg.identity.Unimplemented())
	s := &syndic{Config: cfg, below: localclient.New(cfg.Below), jobs: make(chan *protocol.Job, maxWaitingJobs)}
	defer s.below.Close()
	for _, master := range cfg.options.Masters {
		client, err := cfg.clientFor(master)
		if err != nil {
			return err
		}
		defer client.Close()
		s.uplinks = append(s.uplinks, newUplink(master, client))
	}
	// No job is taken before its returns can be heard.
	bus := s.joinBus(ctx)
	group, ctx := errgroup.WithContext(ctx)
	start := func(work func()) {
		group.Go(func() error {
			work()
			return nil
		})
	}
	start(func() { s.watch(ctx, bus) })
	start(func() { s.republish(ctx) })
	var subscriptions errgroup.Group
	for _, up := range s.uplinks {
		start(func() { s.forward(ctx, up) })
		subscriptions.Go(func() error { return s.subscribe(ctx, up) })
	}
	group.Go(subscriptions.Wait)
	return group.Wait()
}

// joinBus returns nil only when ctx ends.
func (s *syndic) joinBus(ctx context.Context) *eventbus.Listener {
	for warned := false; ; warned = true {
		bus, err := s.below.Events(ctx, "")
		if err == nil {
			return bus
		}
		if !warned && ctx.Err() == nil {
			slog.Warn("Waiting for the master below", "error", err)
		}
		if delay.Sleep(ctx, rejoinInterval) != nil {
			return nil
		}
	}
}

func (s *syndic) subscribe(ctx context.Context, up *uplink) error {
	err := up.client.Subscribe(ctx, protocol.Subscriber{
		Connected: func() {
			up.connected.Store(true)
			up.announce.Store(true)
			up.wakeUp()
		},
		Lost: func(error) { up.connected.Store(false) },
		Job: func(job *protocol.Job) {
			// Masters that are each other's syndics would otherwise pass a job round for ever.
			if job.MasterID != "" && job.MasterID == s.Below.MasterID {
				return
			}
			s.origins.remember(job.JID, origin{uplink: up})
			select {
			case s.jobs <- job:
			default:
				slog.Error("Dropped a job: too many are waiting for the master below", "jid", job.JID, "limit", maxWaitingJobs)
			}
		},
	})
	if ctx.Err() == nil {
		slog.Error("Gave up on a master above", "master", up.name, "error", err)
	}
	return err
}

func (s *syndic) republish(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-s.jobs:
			if _, err := s.below.Publish(ctx, jobForBelow(job)); err != nil && !errors.Is(err, localclient.ErrNoMinions) {
				slog.Error("The master below did not take a job", "jid", job.JID, "error", err)
			}
		}
	}
}

func jobForBelow(job *protocol.Job) localclient.Job {
	// auth_list carries the limits of whoever published, for the master below to apply to its own minions.
	options := value.NewMap()
	for _, name := range []string{
		"auth_list", "master_id", "delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts",
	} {
		if option := job.Load.At(name); option != nil {
			options.Set(name, option)
		}
	}
	seconds, _ := job.Load.At("to").(int64)
	return localclient.Job{
		Target: job.Tgt, TargetType: job.TgtType, Function: job.Fun, Args: job.Arg, Returner: job.Ret, JID: job.JID,
		Timeout: time.Duration(seconds-1) * time.Second, Options: options,
	}
}
