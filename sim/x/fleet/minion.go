package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const (
	firstRetry = 500 * time.Millisecond
	// lastRetry is Salt's acceptance_wait_time.
	lastRetry = 10 * time.Second
)

type minion struct {
	fleet  *Fleet
	client *protocol.Client
	number int
	pillar atomic.Pointer[value.Map]

	mu      sync.Mutex
	running []*protocol.Job
}

func (m *minion) run(ctx context.Context) error {
	defer m.client.Close()
	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()

	err := m.persist(ctx, func() error {
		if err := m.client.TrySignIn(ctx); err != nil {
			return err
		}
		return m.refreshPillar(ctx)
	})
	if err == nil {
		err = m.client.Subscribe(ctx, protocol.Subscriber{
			Connected: sync.OnceFunc(func() { work.Go(func() { m.announce(ctx) }) }),
			Job: func(job *protocol.Job) {
				if m.matches(job) {
					work.Go(func() { m.answer(ctx, job) })
				}
			},
		})
	}
	return fmt.Errorf("%s: %w", m.client.ID(), err)
}

func (m *minion) announce(ctx context.Context) {
	if m.persist(ctx, func() error { return m.client.Announce(ctx) }) == nil && m.fleet.config.Ready != nil {
		m.fleet.config.Ready(m.client.ID())
	}
}

// persist repeats one stage of joining until it works. A minion that waits lets others join meanwhile.
func (m *minion) persist(ctx context.Context, stage func() error) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		select {
		case m.fleet.joining <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		err := stage()
		<-m.fleet.joining
		if err == nil || ctx.Err() != nil || errors.Is(err, protocol.ErrRejected) {
			return err
		}
		if m.fleet.config.Waiting != nil {
			m.fleet.config.Waiting(m.client.ID(), err)
		}
		if err := sleep(ctx, wait/2+rand.N(wait)); err != nil {
			return err
		}
	}
}

func (m *minion) refreshPillar(ctx context.Context) error {
	pillar, err := m.client.Pillar(ctx, protocol.PillarRequest{Grains: m.grains()})
	if err == nil {
		m.pillar.Store(pillar)
	}
	return err
}

func (m *minion) matches(job *protocol.Job) bool {
	switch job.TgtType {
	case "", "glob", "pcre", "list":
		return job.Matches(m.client.ID(), nil, nil)
	}
	return job.Matches(m.client.ID(), m.grains(), m.pillar.Load())
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
