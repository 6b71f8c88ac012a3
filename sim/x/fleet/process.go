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

// process is one run of a minion's daemon, from joining to leaving.
type process struct {
	*minion
	client        *protocol.Client
	ctx           context.Context
	stop          context.CancelCauseFunc
	joined, ended chan struct{}
	work          sync.WaitGroup
	// running is guarded by the minion's mu.
	running []*protocol.Job
}

func (p *process) hasJoined() bool {
	select {
	case <-p.joined:
		return true
	default:
		return false
	}
}

func (p *process) run() {
	err := fmt.Errorf("%s: %w", p.id, p.serve())
	turnedAway := p.ctx.Err() == nil
	p.stop(err)
	p.work.Wait()
	p.client.Close()
	if p.hasJoined() {
		p.fleet.online.Add(-1)
	}
	p.current.Store(nil)
	close(p.ended)
	if observe := p.fleet.config.Observer.Stopped; turnedAway && observe != nil {
		observe(p.id, err)
	}
	if turnedAway && !p.fleet.config.Manual {
		p.fleet.end(err)
	}
}

func (p *process) serve() error {
	// Signing in needs a deep stack. On a goroutine of its own, that goes when it is done.
	signedIn := make(chan error, 1)
	go func() { signedIn <- p.signIn() }()
	if err := <-signedIn; err != nil {
		return err
	}
	observer := &p.fleet.config.Observer
	announce := sync.OnceFunc(func() { p.work.Go(p.announce) })
	return p.client.Subscribe(p.ctx, protocol.Subscriber{
		Connected: func() {
			if announce(); observer.Connected != nil {
				observer.Connected(p.id)
			}
		},
		Lost: func(why error) {
			if observer.Lost != nil {
				observer.Lost(p.id, why)
			}
			if p.fleet.windingDown.Load() {
				p.stop(why)
			}
		},
		Job: p.receive,
	})
}

// signIn also fetches the pillar: in the same turn, unless the minion takes time to load in between.
func (p *process) signIn() error {
	authenticate := func() error { return p.client.TrySignIn(p.ctx) }
	fetchPillar := func() error { return p.refreshPillar(p.ctx) }
	if p.fleet.config.Profile.Startup == nil {
		return p.persistInTurn(func() error {
			if err := authenticate(); err != nil {
				return err
			}
			return fetchPillar()
		})
	}
	for _, step := range []func() error{authenticate, fetchPillar} {
		if err := p.load(); err != nil {
			return err
		}
		if err := p.persistInTurn(step); err != nil {
			return err
		}
	}
	return p.load()
}

// load waits for one of the three parts of the profile's start-up time.
func (p *process) load() error {
	return sleep(p.ctx, time.Duration(p.fleet.config.Profile.Startup.At(p.draw()))/3)
}

// announce makes the requests with which a real minion ends its start. They take no turn, or no minion would be
// ready until the whole shard had signed in.
func (p *process) announce() {
	steps := []func() error{func() error {
		return p.client.FireEvent(p.ctx, "minion_start", "Minion "+p.id+" started at "+time.Now().Format(time.ANSIC))
	}}
	if p.fleet.release.registersResources() {
		steps = append(steps, func() error {
			_, err := p.client.Request(p.ctx, "_register_resources", value.NewMap("resources", value.NewMap(), "resource_grains", value.NewMap()))
			return err
		})
	}
	for _, step := range append(steps, func() error { return p.client.Announce(p.ctx) }) {
		if p.persist(step) != nil {
			return
		}
	}
	p.fleet.online.Add(1)
	close(p.joined)
	if p.fleet.config.Ready != nil {
		p.fleet.config.Ready(p.id)
	}
	if _, err := p.updateMine(p.ctx); err != nil && !errors.Is(err, ErrNoMine) && p.ctx.Err() == nil {
		p.fleet.config.Logger.Warn("the mine was not updated", "id", p.id, "error", err)
	}
}

// persistInTurn lets others join while the minion waits to try again.
func (p *process) persistInTurn(step func() error) error {
	return p.persist(func() error { return p.inTurn(step) })
}

// persist repeats one step of joining until it works.
func (p *process) persist(step func() error) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := step()
		if err == nil || p.ctx.Err() != nil || errors.Is(err, protocol.ErrRejected) {
			return err
		}
		if p.fleet.config.Waiting != nil {
			p.fleet.config.Waiting(p.id, err)
		}
		if err := sleep(p.ctx, wait/2+rand.N(wait)); err != nil {
			return err
		}
	}
}

func (p *process) inTurn(step func() error) error {
	if joining := p.fleet.joining; joining != nil {
		select {
		case joining <- struct{}{}:
			defer func() { <-joining }()
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
	}
	return step()
}

func (p *process) refreshPillar(ctx context.Context) error {
	pillar, err := p.requestPillar(ctx, protocol.PillarRequest{Grains: p.grains()})
	if err != nil {
		return err
	}
	return p.keepPillar(pillar)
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
