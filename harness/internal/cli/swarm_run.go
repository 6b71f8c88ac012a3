package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/harness/internal/load/deployment"
	"github.com/saltsim/saltsim/harness/internal/swarm"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// silenceLimit is how long a master may leave the first sign-in unanswered before that is pointed out.
const silenceLimit = 5 * time.Second

// swarmRun is one shard at work.
type swarmRun struct {
	*swarmOptions
	progress *progress
	meter    *swarm.Meter
	// answered says that the master has seen a key, and heard that an attempt to sign in has ended in any way.
	answered, heard atomic.Bool
}

func (o *swarmOptions) swarm(ctx context.Context) (err error) {
	if o.Key, err = keptKey(o.keyFile); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &swarmRun{swarmOptions: o, progress: newProgress()}
	r.meter = swarm.NewMeter(record.Swarm{Master: o.Master, Prefix: o.Prefix, Minions: o.minions, Shards: o.shards}, o.index, o.Shard.Count)
	if o.metrics != "" {
		listener, err := net.Listen("tcp", o.metrics)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		defer r.meter.ServeMetrics(listener).Close()
		r.progress.say("metrics are at http://%s/metrics", listener.Addr())
	}
	o.warn(r.progress)
	r.observe(ctx)
	if o.OwnKeys {
		r.progress.say("deriving %d keys", o.Shard.Count)
	}
	minions, err := fleet.New(o.Config)
	if err != nil {
		return err
	}
	for _, caveat := range minions.Caveats() {
		r.progress.say("warning: %s", caveat)
	}
	r.meter.Start()
	recorder := swarm.Recorder{Meter: r.meter, Folder: o.out}
	if err := recorder.Begin(); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if o.duration > 0 {
		defer time.AfterFunc(o.duration, stop).Stop()
	}
	defer time.AfterFunc(silenceLimit, r.noteSilence).Stop()
	var beside sync.WaitGroup
	beside.Go(func() { r.meter.WatchLag(ctx) })
	beside.Go(func() { recorder.Keep(ctx, func(err error) { r.progress.say("the record was not saved: %v", err) }) })
	failure := minions.Run(ctx)
	stop()
	beside.Wait()
	return r.finish(recorder, failure)
}

// warn says what virtual minions do to a deployment, even with the defaults.
func (o *swarmOptions) warn(to *progress) {
	to.say("warning: on %s the minions' start events may set off reactors, and they will be served any pillar assigned to '*', "+
		"and follow its schedule and beacons", o.Master)
	if o.answerAll {
		to.say("warning: they will answer everybody's jobs with simulated results, those for '*' too")
	} else {
		to.say("they answer only jobs aimed at '%s*'; any other job that matches them will list them as not returning", o.Prefix)
	}
	if o.mine {
		to.say("warning: they will write mine data with made-up addresses, which real minions may read")
	}
	if o.OwnKeys {
		to.say("warning: whoever reads their public keys can work out the private ones, and fetch their pillar")
	}
}

func (r *swarmRun) observe(ctx context.Context) {
	// A master that goes away would otherwise be reported once by every minion.
	r.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	r.Ready, r.Observer = r.joined, r.meter.Observer(ctx)
	var pending, failing, ignoring sync.Once
	r.Waiting = func(id string, why error) {
		if r.meter.Note(why); errors.Is(why, protocol.ErrPending) {
			pending.Do(func() {
				r.progress.say("the keys are pending; accept them on the master with: %s", deployment.AcceptLine(r.Prefix, r.minions))
			})
		} else {
			failing.Do(func() { r.progress.say("%s cannot join over %s and will keep trying: %v", id, r.Transport, why) })
		}
	}
	metered := r.Observer
	r.Observer.SignIn = func(id string, took time.Duration, err error) {
		if r.heard.Store(true); err == nil || errors.Is(err, protocol.ErrPending) {
			r.answered.Store(true)
		}
		metered.SignIn(id, took, err)
	}
	r.Observer.Job = func(event fleet.JobEvent) {
		if metered.Job(event); event.State == fleet.Ignored {
			ignoring.Do(func() {
				r.progress.say("ignoring job %s and its like, whose target is not confined to '%s*'; --answer-all would answer them", event.JID, r.Prefix)
			})
		}
	}
	r.Observer.Skipped = func(file string) {
		r.progress.say("state runs leave out %s, which needs a real machine to render", file)
	}
}

func (r *swarmRun) joined(string) {
	if n := r.meter.Joined(); n < r.Shard.Count {
		r.progress.update("signing in", n, r.Shard.Count)
		return
	}
	r.progress.aside(func() {
		fmt.Printf("%d virtual minions are signed in, %s to %s\n", r.Shard.Count,
			fleet.ID(r.Prefix, r.Shard.First), fleet.ID(r.Prefix, r.Shard.First+r.Shard.Count-1))
	})
}

func (r *swarmRun) noteSilence() {
	if !r.heard.Load() {
		why := fmt.Errorf("%s has not answered in %s: is it the master's ret_port, is its transport %s, and does a firewall let it through?",
			r.Master, silenceLimit, r.Transport)
		r.meter.Note(why)
		r.progress.say("%v", why)
	}
}

func (r *swarmRun) finish(recorder swarm.Recorder, failure error) error {
	if failure != nil {
		r.meter.Note(failure)
	}
	r.progress.clear()
	if lacked := r.meter.Record().Lacked; len(lacked) > 0 {
		r.progress.say("the minions cannot simulate what they were asked for, which a profile can list: %s", result.Commonest(lacked))
	}
	if r.answered.Load() || errors.Is(failure, protocol.ErrRejected) {
		r.progress.say("the keys stay on the master; once every shard has ended, remove them with: %s", deployment.DeleteLine(r.Prefix, r.minions))
		r.progress.say("warning: %s", deployment.WhyNoRotation)
	}
	if err := recorder.End(); err != nil {
		return broke(errors.Join(failure, fmt.Errorf("--out: %w", err)))
	}
	if shard := r.meter.Record(); failure == nil && r.duration > 0 && shard.SignedIn < shard.Minions {
		failure = fmt.Errorf("only %d of %d minions signed in", shard.SignedIn, shard.Minions)
	}
	if failure == nil {
		failure = r.meter.Unacknowledged()
	}
	if failure != nil {
		return exitError{exitFailed, failure}
	}
	return nil
}
