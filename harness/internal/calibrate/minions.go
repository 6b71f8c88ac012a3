package calibrate

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/site"
)

// RealPrefix starts the ids of the real minions, as it does for a node `real` with a count.
const RealPrefix = "real-"

const holdID = "calibrate"

// minions are those of one kind.
type minions interface {
	// start returns once all have announced themselves.
	start(ctx context.Context) error
	stop(ctx context.Context) error
	// hold keeps them from reading jobs until release.
	hold(ctx context.Context) error
	release(ctx context.Context) error
}

func each[T any](all []T, do func(T) error) error {
	var group errgroup.Group
	for _, one := range all {
		group.Go(func() error { return do(one) })
	}
	return group.Wait()
}

type realMinions struct {
	player  *engine.Player
	daemons []*site.Daemon
}

func (m *realMinions) start(ctx context.Context) error {
	return each(m.daemons, func(d *site.Daemon) error { return m.player.Start(ctx, d) })
}

func (m *realMinions) stop(ctx context.Context) error {
	return each(m.daemons, func(d *site.Daemon) error { return m.player.Kill(ctx, d) })
}

func (m *realMinions) hold(ctx context.Context) error {
	return each(m.daemons, func(d *site.Daemon) error { return d.Host.Pause(ctx, agent.Restraint{ID: holdID, Node: d.Name}) })
}

func (m *realMinions) release(ctx context.Context) error {
	return each(m.daemons, func(d *site.Daemon) error { return undoHold(ctx, d.Host) })
}

func undoHold(ctx context.Context, host *site.Host) error {
	_, err := host.Undo(ctx, holdID)
	return err
}

type virtualMinions struct{ shards []*site.Shard }

func (m *virtualMinions) each(do func(host *site.Host, number int) error) error {
	return each(m.shards, func(shard *site.Shard) error {
		numbers := make([]int, shard.Minions.Count)
		for i := range numbers {
			numbers[i] = shard.Minions.First + i
		}
		return each(numbers, func(number int) error { return do(shard.Host, number) })
	})
}

func (m *virtualMinions) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, quietLimit, errors.New("a virtual minion did not join"))
	defer cancel()
	return m.each(func(host *site.Host, number int) error {
		outcome, err := host.JoinMinion(ctx, number)
		if err == nil && outcome.Failure != "" {
			return errors.New(outcome.Failure)
		}
		return err
	})
}

func (m *virtualMinions) stop(ctx context.Context) error {
	return m.each(func(host *site.Host, number int) error {
		_, err := host.LeaveMinion(ctx, number)
		return err
	})
}

func (m *virtualMinions) hold(ctx context.Context) error {
	return each(m.shards, func(shard *site.Shard) error {
		_, err := shard.Host.StallReaders(ctx, agent.SomeMinions{ID: holdID, Count: shard.Minions.Count})
		return err
	})
}

func (m *virtualMinions) release(ctx context.Context) error {
	return each(m.shards, func(shard *site.Shard) error { return undoHold(ctx, shard.Host) })
}
