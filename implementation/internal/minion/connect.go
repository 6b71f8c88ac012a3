package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// connect keeps the minion subscribed: to every master at once or, under master_type: failover, to one at a time.
func (d *daemon) connect() {
	if d.cfg.MasterType == "failover" {
		d.goroutines.Go(d.failOver)
		return
	}
	var hopeless atomic.Int64
	for _, master := range d.masters.links {
		d.goroutines.Go(func() {
			err := errSilent
			for errors.Is(err, errSilent) {
				err = d.follow(d.ctx, master, false)
			}
			if d.ctx.Err() != nil {
				return
			}
			err = fmt.Errorf("master %s: %w", master.name, err)
			if hopeless.Add(1) == int64(len(d.masters.links)) {
				d.stop(err)
			} else {
				slog.Error("Giving up on one master", "error", err)
			}
		})
	}
}

var (
	errSilent   = errors.New("the master does not answer")
	errFailback = errors.New("the preferred master is back")
)

func (d *daemon) failOver() {
	order := d.masters.links
	for d.ctx.Err() == nil {
		master, err := d.masters.signInToAny(d.ctx, order)
		if err != nil {
			slog.Warn("No master accepts this minion; trying again", "error", err)
			pause := max(d.cfg.AcceptanceWaitTime, signInPause)
			_ = delay.Sleep(d.ctx, pause/2+rand.N(pause))
			continue
		}
		ctx, leave := context.WithCancelCause(d.ctx)
		if preferred := d.masters.links[0]; d.cfg.MasterFailback && master != preferred {
			d.goroutines.Go(func() { d.awaitReturn(ctx, preferred, leave) })
		}
		err = d.follow(ctx, master, true)
		leave(nil)
		if d.ctx.Err() != nil {
			return
		}
		slog.Warn("Leaving a master", "master", master.name, "reason", err)
		order = d.masters.links
		if !errors.Is(err, errFailback) {
			next := slices.Index(order, master) + 1
			order = slices.Concat(order[next:], order[:next])
			_ = delay.Sleep(d.ctx, rand.N(signInPause)) // so that a fleet does not arrive all at once
		}
	}
}

func (d *daemon) awaitReturn(ctx context.Context, preferred *link, leave context.CancelCauseFunc) {
	interval := cmp.Or(d.cfg.MasterFailbackInterval, d.cfg.MasterAliveInterval, time.Minute)
	for delay.Sleep(ctx, interval) == nil {
		if preferred.TrySignIn(ctx) == nil {
			leave(errFailback)
		}
	}
}

// follow takes a master's jobs until ctx ends, the master fails an alive check or refuses the minion for
// good or, with once, the connection is lost.
func (d *daemon) follow(ctx context.Context, master *link, once bool) error {
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	defer d.setSubscribed(master, false)
	if d.cfg.MasterAliveInterval > 0 {
		d.goroutines.Go(func() { d.checkAlive(ctx, master, once, leave) })
	}
	announced := false
	err := master.Subscribe(ctx, protocol.Subscriber{
		Job: func(job *protocol.Job) { d.receive(master, job) },
		Connected: func() {
			d.setSubscribed(master, true)
			// Reactors often start a highstate on this event, so it repeats only where Salt's does.
			if !announced || d.cfg.Transport == "tcp" {
				announced = true
				d.goroutines.Go(func() { d.announce(master) })
			}
		},
		Lost: func(err error) {
			d.setSubscribed(master, false)
			if once {
				leave(err)
			}
		},
	})
	return cmp.Or(context.Cause(ctx), err)
}

func (d *daemon) setSubscribed(master *link, subscribed bool) {
	if master.subscribed.Swap(subscribed) == subscribed {
		return
	}
	tag := "__master_disconnected"
	if subscribed {
		tag = "__master_connected"
		d.masters.chosen.Store(master)
		d.markConnected()
	}
	slog.Info("The connection to a master changed", "master", master.name, "connected", subscribed)
	_ = d.bus.Fire(tag, value.NewMap("master", master.name)) // it fails only once the bus is closed
}

// checkAlive makes a real request, so it also notices a master whose host is up but whose process is stuck.
func (d *daemon) checkAlive(ctx context.Context, master *link, evenUnsubscribed bool, leave context.CancelCauseFunc) {
	for delay.Sleep(ctx, d.cfg.MasterAliveInterval) == nil {
		if !master.subscribed.Load() {
			if evenUnsubscribed {
				leave(errSilent)
			}
			continue
		}
		check, cancel := context.WithTimeout(ctx, max(d.cfg.MasterAliveInterval, d.cfg.AuthTimeout))
		_, err := master.Request(check, "_file_envs", nil)
		cancel()
		if err != nil {
			leave(errSilent)
		}
	}
}

func (d *daemon) announce(master *link) {
	if !d.await(d.ready) {
		return
	}
	tags := []string{"salt/minion/" + d.cfg.ID + "/start"}
	if d.cfg.LegacyStartupEvents {
		tags = []string{"minion_start", tags[0]}
	}
	for _, tag := range tags {
		load := value.NewMap("pretag", nil, "tag", tag, "data", "Minion "+d.cfg.ID+" started at "+time.Now().Format(time.ANSIC))
		if len(d.cfg.StartEventGrains) > 0 {
			load.Set("grains", subset(d.Grains(), d.cfg.StartEventGrains))
		}
		if _, err := master.Request(d.ctx, "_minion_event", load); err != nil && d.ctx.Err() == nil {
			slog.Warn("The start event did not reach the master", "master", master.name, "error", err)
		}
	}
}
