package minion

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// quietPeriod is how long after its last job a minion gives its heap's garbage back to the system.
const quietPeriod = 10 * time.Second

// After a stop is asked for, running jobs have finishGrace to end by themselves: one of them may be what asked.
// Then results have deliveryGrace to reach the master, and work that ignores its context is abandoned after shutdownLimit.
const (
	finishGrace   = 3 * time.Second
	deliveryGrace = 2 * time.Second
	shutdownLimit = 3 * time.Second
)

var errStopping = errors.New("the minion is shutting down")

// daemon is a running salt-minion.
type daemon struct {
	*core
	// ctx ends when the daemon should stop, and deliveries a little later.
	ctx, deliveries context.Context
	stop            context.CancelCauseFunc
	goroutines      sync.WaitGroup
	// stopAsked ends before ctx does. From then on no published job starts.
	stopAsked context.Context

	slots slots
	// trim fires once no job has come for a while.
	trim *time.Timer
	// connected is closed once a master has accepted the minion and its jobs are arriving.
	connected     chan struct{}
	markConnected func()
	// ready is closed once grains, pillar and extensions are loaded.
	ready chan struct{}

	mu     sync.Mutex
	recent []string // job ids
	early  []func() // jobs that arrived before ready
}

// Run is salt-minion. It returns nil once ctx has ended, or the reason why the minion cannot go on.
func Run(ctx context.Context, cfg *config.Minion, parts Parts) error {
	d := &daemon{
		slots:     slots{limit: jobLimit(cfg.ProcessCountMax), queueLimit: cfg.ProcessQueueMax},
		connected: make(chan struct{}), ready: make(chan struct{}), stopAsked: ctx,
	}
	d.trim = time.AfterFunc(quietPeriod, debug.FreeOSMemory)
	defer d.trim.Stop()
	d.markConnected = sync.OnceFunc(func() { close(d.connected) })
	var err error
	if d.core, err = newCore(cfg, parts, d.runScheduled); err != nil {
		return err
	}
	defer d.close()

	var stopDeliveries context.CancelFunc
	d.deliveries, stopDeliveries = context.WithCancel(context.WithoutCancel(ctx))
	defer stopDeliveries()
	d.ctx, d.stop = context.WithCancelCause(d.deliveries)
	defer context.AfterFunc(ctx, func() {
		d.jobs.awaitRunning(finishGrace)
		d.stop(errStopping)
	})()

	closeSockets, err := d.listen()
	if err != nil {
		return err
	}
	defer closeSockets()
	d.goroutines.Go(func() {
		if err := d.start(); err != nil {
			d.stop(err)
		}
	})

	<-d.ctx.Done()
	defer time.AfterFunc(deliveryGrace, stopDeliveries).Stop()
	d.drain()
	if err := context.Cause(d.ctx); !errors.Is(err, errStopping) {
		return err
	}
	return nil
}

func (d *daemon) drain() {
	done := make(chan struct{})
	go func() {
		d.goroutines.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(shutdownLimit):
		slog.Warn("Stopping without waiting for some work", "jobs", len(d.jobs.list(true)))
	}
}

// start brings the minion up, and leaves its goroutines running.
func (d *daemon) start() error {
	config.WarnOfUnimplemented(d.cfg.Unimplemented())
	if err := d.cfg.RememberID(); err != nil {
		slog.Warn("The minion's id could not be saved", "error", err)
	}
	d.refreshing.Lock()
	err := d.loadFirst()
	d.refreshing.Unlock()
	if err != nil {
		return err
	}
	d.adoptPillarSections()
	d.becomeReady()
	slog.Info("Minion is ready to receive requests!")

	d.goroutines.Go(func() { d.scheduler.Serve(d.ctx) })
	d.goroutines.Go(func() { d.beacons.Serve(d.ctx) })
	d.startEngines()
	d.runStartupStates()
	d.every(d.cfg.GrainsRefreshMinutes, d.refreshChangedGrains)
	d.every(d.cfg.PingIntervalMinutes, func() error { return d.via(nil).FireMaster(d.ctx, "minion_ping", "ping") })
	d.trim.Reset(time.Second)
	return nil
}

func (d *daemon) loadFirst() error {
	ctx := context.WithValue(d.ctx, refreshingKey{}, true)
	d.loadGrains(ctx)
	if err := d.masters.prepare(d.cfg, d.Grains()); err != nil {
		return err
	}
	if !d.cfg.Masterless() {
		if err := delay.Sleep(ctx, rand.N(max(d.cfg.RandomStartupDelay, 1))); err != nil {
			return err
		}
		d.connect()
		if !d.await(d.connected) {
			return context.Cause(ctx)
		}
	}
	// Running jobs on a missing pillar could make a highstate destructive, so there is no going on without it.
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		err := d.via(nil).loadPillar(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		slog.Error("Trying again for the pillar", "error", err)
		if err := delay.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// await reports whether signal was closed before the daemon stopped.
func (d *daemon) await(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return d.ctx.Err() == nil
	case <-d.ctx.Done():
		return false
	}
}

func (d *daemon) every(minutes float64, work func() error) {
	if minutes <= 0 {
		return
	}
	d.goroutines.Go(func() {
		for delay.Sleep(d.ctx, time.Duration(minutes*float64(time.Minute))) == nil {
			if err := work(); err != nil && d.ctx.Err() == nil {
				slog.Warn("Periodic work failed", "error", err)
			}
		}
	})
}

// refreshChangedGrains troubles the master, which learns grains from a pillar request, only if they changed.
func (d *daemon) refreshChangedGrains() error {
	before := d.Grains()
	if err := d.via(nil).refresh(d.ctx, execution.RefreshGrains); err != nil || pyval.Equal(before, d.Grains()) {
		return err
	}
	return d.via(nil).refresh(d.ctx, execution.RefreshPillar)
}

func (d *daemon) runStartupStates() {
	name, args := "state.highstate", []any{}
	switch d.cfg.StartupStates {
	case "":
		return
	case "sls":
		name, args = "state.sls", []any{value.From(d.cfg.SLSList)}
	case "top":
		name, args = "state.top", []any{d.cfg.TopFile}
	}
	job, err := protocol.ParseJob(value.NewMap("fun", name, "arg", args, "jid", jobcache.NewJID(), "tgt", d.cfg.ID, "ret", ""))
	if err != nil {
		slog.Error("The startup states cannot run", "error", err)
		return
	}
	d.dispatch(published{Job: job, atStartup: true})
}
