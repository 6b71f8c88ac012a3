package fleet

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// minion is what lasts while a virtual minion's daemon comes and goes.
type minion struct {
	fleet   *Fleet
	number  int
	id      string
	key     *protocol.Key
	current atomic.Pointer[process]
	// moving makes joining and leaving take turns.
	moving sync.Mutex
	// hasRun is guarded by moving.
	hasRun bool

	mu     sync.Mutex
	chance rand.PCG
	// packedPillar is interned, since most of a fleet has one of a few pillars.
	packedPillar unique.Handle[string]
	cached       fileSet
	resume       chan struct{} // nil unless stalled
}

func (m *minion) newLink(ctx context.Context) (*protocol.Imitation, error) {
	config := &m.fleet.config
	var hooks protocol.Hooks
	if observe := config.Observer.SignIn; observe != nil {
		hooks.SignIn = func(took time.Duration, err error) { observe(m.id, took, err) }
	}
	if observe := config.Observer.Request; observe != nil {
		hooks.Request = func(cmd string, took time.Duration, err error) { observe(m.id, cmd, took, err) }
	}
	options := m.fleet.options
	habits := &protocol.Habits{
		Auth:        protocol.Patience{Timeout: options.AuthTimeout.Duration(), Tries: options.AuthTries},
		AuthRetries: options.AuthRetries, SafeMode: options.AuthSafeMode, RetryRejected: options.RejectedRetry,
		AcceptanceWait: max(options.AcceptanceWait.Duration(), shortestRest), AcceptanceWaitMax: options.AcceptanceWaitMax.Duration(),
		Redial: options.TCPBackoff.Duration(), Asyncio: m.fleet.release.usesAsyncio(), Unreachable: m.noteWaiting,
		// A fleet that starts together is new as a whole, however soon its first minion is answered.
		FirstRun: !config.Manual && !m.hasRun,
	}
	if observe := config.Observer.Resent; observe != nil {
		habits.Resent = func(cmd string) { observe(m.id, cmd) }
	}
	return protocol.Imitate(ctx, protocol.Config{
		ID: m.id, Key: m.key, Master: config.Master, PublishPort: config.PublishPort, Transport: config.Transport, TLS: m.fleet.tls,
		Filtering: config.Filtering, MinimumVersion: max(config.MinimumVersion, 1), Hooks: hooks, Shared: &m.fleet.shared,
		EncryptionAlgorithm: options.EncryptionAlgorithm, SigningAlgorithm: options.SigningAlgorithm,
		SignReturns: options.SignMessages, Logger: config.Logger,
	}, habits)
}

func (m *minion) join() (*process, error) {
	m.moving.Lock()
	defer m.moving.Unlock()
	if p := m.current.Load(); p != nil {
		if p.ctx.Err() == nil {
			return p, nil
		}
		<-p.ended
	}
	if m.fleet.alive.Err() != nil {
		return nil, ErrOffline
	}
	p := &process{minion: m, joined: make(chan struct{}), ended: make(chan struct{})}
	p.ctx, p.stop = context.WithCancelCause(m.fleet.alive)
	var err error
	if p.link, err = m.newLink(p.ctx); err != nil {
		p.stop(err)
		return nil, err
	}
	m.hasRun = true
	m.current.Store(p)
	go p.begin()
	return p, nil
}

func (m *minion) leave() {
	m.moving.Lock()
	defer m.moving.Unlock()
	if p := m.current.Load(); p != nil {
		p.stop(ErrOffline)
		<-p.ended
	}
}

func (m *minion) online() (*process, error) {
	if p := m.current.Load(); p != nil && p.hasJoined() {
		return p, nil
	}
	return nil, ErrOffline
}

func (m *minion) stall(stalled bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stalled && m.resume == nil {
		m.resume = make(chan struct{})
	} else if !stalled && m.resume != nil {
		close(m.resume)
		m.resume = nil
	}
}

func (m *minion) waitWhileStalled(ctx context.Context) {
	m.mu.Lock()
	resume := m.resume
	m.mu.Unlock()
	if resume != nil {
		select {
		case <-resume:
		case <-ctx.Done():
		}
	}
}

// draw returns the minion's next random number, from 0 to below 1.
func (m *minion) draw() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return float64(m.chance.Uint64()>>11) / (1 << 53)
}

func (m *minion) keepPillar(pillar *value.Map) error {
	packed, err := value.Pack(pillar, value.Modern)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.packedPillar = unique.Make(string(packed))
	return nil
}

func (m *minion) pillar() *value.Map {
	m.mu.Lock()
	packed := m.packedPillar
	m.mu.Unlock()
	if packed == (unique.Handle[string]{}) {
		return value.NewMap()
	}
	unpacked, _ := value.Unpack([]byte(packed.Value())) // keepPillar packed it.
	pillar, _ := unpacked.(*value.Map)
	return pillar
}
