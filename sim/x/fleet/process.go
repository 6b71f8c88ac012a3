package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// process is one run of a minion's daemon, from joining to leaving.
type process struct {
	*minion
	link          *protocol.Imitation
	ctx           context.Context
	stop          context.CancelCauseFunc
	joined, ended chan struct{}
	work          sync.WaitGroup

	// The minion's mu guards these.
	running  []*protocol.Job
	stateRun *runningState
	chores   *chores
}

func (p *process) hasJoined() bool {
	select {
	case <-p.joined:
		return true
	default:
		return false
	}
}

func (p *process) begin() {
	err := sleep(p.ctx, p.wholeSeconds(0, p.fleet.options.StartupDelay))
	if err == nil {
		err = p.signIn()
	}
	if err != nil {
		p.end(err)
		return
	}
	p.stayConnected()
}

func (p *process) end(why error) {
	err := fmt.Errorf("%s: %w", p.id, why)
	turnedAway := p.ctx.Err() == nil
	p.stop(err)
	p.stopChores()
	p.work.Wait()
	p.link.Close()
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

// signIn also fetches the pillar: in the same turn, unless the minion takes time to load in between.
func (p *process) signIn() error {
	loading := p.fleet.config.Profile.Startup.At(1) > 0 && !p.fleet.config.SkipLoading
	fetchPillar := func() error { return p.fetchPillar(p.ctx, false) }
	if !loading {
		return p.persist(func() error { return p.inTurn(p.link.TrySignIn, fetchPillar) })
	}
	if err := p.load(); err != nil {
		return err
	}
	err := p.persist(func() error {
		if err := p.inTurn(p.link.TrySignIn); err != nil {
			return err
		} else if err := p.load(); err != nil {
			return err
		}
		return p.inTurn(fetchPillar)
	})
	if err != nil {
		return err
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
	if p.persist(p.fireStartEvents) != nil {
		return
	}
	p.fleet.online.Add(1)
	close(p.joined)
	if p.fleet.config.Ready != nil {
		p.fleet.config.Ready(p.id)
	}
	p.startChores()
}

func (p *process) fireStartEvents() error {
	if p.fleet.options.LegacyStartEvent {
		if err := p.fireStart("minion_start"); err != nil {
			return err
		}
	}
	p.registerResources(p.ctx)
	return p.fireStart("salt/minion/" + p.id + "/start")
}

func (p *process) fireStart(tag string) error {
	load := value.NewMap("pretag", nil, "tag", tag, "data", "Minion "+p.id+" started at "+time.Now().Format(time.ANSIC))
	if names := p.fleet.options.StartEventGrains; len(names) > 0 {
		chosen := value.NewMap()
		for _, name := range names {
			if grain, has := p.grains().Get(name); has {
				chosen.Set(name, grain)
			}
		}
		load.Set("grains", chosen)
	}
	return p.tell(p.ctx, "_minion_event", load)
}

// registerResources goes on whatever comes of it, as Salt does.
func (p *process) registerResources(ctx context.Context) {
	if p.fleet.release.registersResources() {
		load := value.NewMap("resources", value.NewMap(), "resource_grains", value.NewMap())
		_, _ = p.link.Send(ctx, "_register_resources", load, p.returnPatience())
	}
}

// persist repeats one step of joining until it works, and rests in between as Salt's minion does.
func (p *process) persist(step func() error) error {
	options := p.fleet.options
	for wait := options.AcceptanceWait; ; {
		err := step()
		if err == nil || p.ctx.Err() != nil || p.link.IsFinal(err) {
			return err
		}
		p.noteWaiting(err)
		pending := errors.Is(err, protocol.ErrPending) || errors.Is(err, protocol.ErrRejected)
		if !pending && wait < options.AcceptanceWaitMax {
			wait += options.AcceptanceWait
		}
		if err := sleep(p.ctx, max(wait.Duration(), shortestRest)); err != nil {
			return err
		}
		if pending && wait < options.AcceptanceWaitMax {
			wait *= 2
		}
	}
}

// shortestRest keeps a minion whose acceptance_wait_time is 0 from spinning.
const shortestRest = 100 * time.Millisecond

func (m *minion) noteWaiting(why error) {
	if m.fleet.config.Waiting != nil {
		m.fleet.config.Waiting(m.id, why)
	}
}

// inTurn lets others join while the minion rests or loads.
func (p *process) inTurn(steps ...func() error) error {
	if joining := p.fleet.joining; joining != nil {
		select {
		case joining <- struct{}{}:
			defer func() { <-joining }()
		case <-p.ctx.Done():
			return p.ctx.Err()
		}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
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
