package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const (
	firstRetry = 500 * time.Millisecond
	// lastRetry is Salt's acceptance_wait_time.
	lastRetry = 10 * time.Second
)

// visit is one run of a minion's daemon, from joining to leaving.
type visit struct {
	*minion
	client        *protocol.Client
	ctx           context.Context
	stop          context.CancelCauseFunc
	joined, ended chan struct{}
	work          sync.WaitGroup
	// running is guarded by the minion's mu.
	running []*protocol.Job
}

func (v *visit) hasJoined() bool {
	select {
	case <-v.joined:
		return true
	default:
		return false
	}
}

func (v *visit) run() {
	err := fmt.Errorf("%s: %w", v.id, v.serve())
	turnedAway := v.ctx.Err() == nil
	v.stop(err)
	v.work.Wait()
	v.client.Close()
	if v.hasJoined() {
		v.fleet.online.Add(-1)
	}
	v.current.Store(nil)
	close(v.ended)
	if observe := v.fleet.config.Observer.Stopped; turnedAway && observe != nil {
		observe(v.id, err)
	}
	if turnedAway && !v.fleet.config.Manual {
		v.fleet.end(err)
	}
}

func (v *visit) serve() error {
	// Signing in needs a deep stack. On a goroutine of its own, that goes when it is done.
	signedIn := make(chan error, 1)
	go func() { signedIn <- v.signIn() }()
	if err := <-signedIn; err != nil {
		return err
	}
	observer := &v.fleet.config.Observer
	announce := sync.OnceFunc(func() { v.work.Go(v.announce) })
	return v.client.Subscribe(v.ctx, protocol.Subscriber{
		Connected: func() {
			if announce(); observer.Connected != nil {
				observer.Connected(v.id)
			}
		},
		Lost: func(why error) {
			if observer.Lost != nil {
				observer.Lost(v.id, why)
			}
			if v.fleet.windingDown.Load() {
				v.stop(why)
			}
		},
		Job: v.receive,
	})
}

// signIn also fetches the pillar: in the same turn, unless the minion takes time to load in between.
func (v *visit) signIn() error {
	authenticate := func() error { return v.client.TrySignIn(v.ctx) }
	fetchPillar := func() error { return v.refreshPillar(v.ctx) }
	if v.fleet.config.Profile.Startup == nil {
		return v.persistInTurn(func() error {
			if err := authenticate(); err != nil {
				return err
			}
			return fetchPillar()
		})
	}
	for _, stage := range []func() error{authenticate, fetchPillar} {
		if err := v.load(); err != nil {
			return err
		}
		if err := v.persistInTurn(stage); err != nil {
			return err
		}
	}
	return v.load()
}

// load waits for one of the three parts of the profile's start-up time.
func (v *visit) load() error {
	return sleep(v.ctx, time.Duration(v.fleet.config.Profile.Startup.At(v.draw()))/3)
}

// announce makes the requests with which a real minion ends its start. They take no turn, or no minion would be
// ready until the whole shard had signed in.
func (v *visit) announce() {
	stages := []func() error{func() error {
		return v.client.FireEvent(v.ctx, "minion_start", "Minion "+v.id+" started at "+time.Now().Format(time.ANSIC))
	}}
	if v.fleet.release.registersResources() {
		stages = append(stages, func() error {
			_, err := v.client.Request(v.ctx, "_register_resources", value.NewMap("resources", value.NewMap(), "resource_grains", value.NewMap()))
			return err
		})
	}
	for _, stage := range append(stages, func() error { return v.client.Announce(v.ctx) }) {
		if v.persist(stage) != nil {
			return
		}
	}
	v.fleet.online.Add(1)
	close(v.joined)
	if v.fleet.config.Ready != nil {
		v.fleet.config.Ready(v.id)
	}
	if _, err := v.updateMine(v.ctx); err != nil && !errors.Is(err, ErrNoMine) && v.ctx.Err() == nil {
		v.fleet.config.Logger.Warn("the mine was not updated", "id", v.id, "error", err)
	}
}

// persistInTurn lets others join while the minion waits to try again.
func (v *visit) persistInTurn(stage func() error) error {
	return v.persist(func() error { return v.inTurn(stage) })
}

// persist repeats one stage of joining until it works.
func (v *visit) persist(stage func() error) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := stage()
		if err == nil || v.ctx.Err() != nil || errors.Is(err, protocol.ErrRejected) {
			return err
		}
		if v.fleet.config.Waiting != nil {
			v.fleet.config.Waiting(v.id, err)
		}
		if err := sleep(v.ctx, wait/2+rand.N(wait)); err != nil {
			return err
		}
	}
}

func (v *visit) inTurn(stage func() error) error {
	if joining := v.fleet.joining; joining != nil {
		select {
		case joining <- struct{}{}:
			defer func() { <-joining }()
		case <-v.ctx.Done():
			return v.ctx.Err()
		}
	}
	return stage()
}

func (v *visit) refreshPillar(ctx context.Context) error {
	pillar, err := v.requestPillar(ctx, protocol.PillarRequest{Grains: v.grains()})
	if err != nil {
		return err
	}
	return v.keepPillar(pillar)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
