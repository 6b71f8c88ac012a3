// Package fleet runs virtual minions: real protocol, simulated work. Each has its own id, grains, session key and
// two connections. None ever runs a command or changes a file.
//
// Like everything under x, it may change in any release.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// joiningAtOnce keeps a fleet's start from timing out on a Python master, which admits about 15 minions a second.
const joiningAtOnce = 16

// spareDescriptors covers what a process needs besides its minions' connections.
const spareDescriptors = 256

// Config describes one shard of a fleet.
type Config struct {
	// Master is host:port of the master's ret_port.
	Master    string
	Transport string
	Filtering bool
	Prefix    string
	Shard     Shard
	// Seed decides the grains.
	Seed uint64
	// Key is shared by the shard, since making a key takes 100 ms and Salt does not ask that keys differ.
	Key *protocol.Key
	// Ready is called once for each minion that has signed in, fetched its pillar and announced itself.
	Ready func(id string)
	// Waiting is called with the reason each time that a minion fails to join and will try again.
	Waiting func(id string, why error)
	Logger  *slog.Logger
}

// Shard is the minions numbered First to First+Count-1. Numbers start at 1.
type Shard struct{ First, Count int }

// ShardOf returns part number index, counted from 1, of a fleet split evenly.
func ShardOf(minions, index, parts int) Shard {
	before := minions * (index - 1) / parts
	return Shard{First: before + 1, Count: minions*index/parts - before}
}

// ID names a virtual minion.
func ID(prefix string, number int) string { return fmt.Sprintf("%s%05d", prefix, number) }

// CheckOpenFiles says whether a process may hold both connections of that many minions, and how many would fit.
func CheckOpenFiles(minions int, limit uint64) error {
	if need := uint64(2*minions + spareDescriptors); need > limit {
		return fmt.Errorf("%d minions need about %d open files, but the hard limit is %d; raise it or pass --minions %d",
			minions, need, limit, max(0, int(limit)-spareDescriptors)/2)
	}
	return nil
}

// Fleet is one shard of virtual minions.
type Fleet struct {
	config  Config
	minions []*minion
	joining chan struct{}

	mu      sync.Mutex
	lastJob int64
}

// New prepares a fleet, which connects once it is Run.
func New(config Config) (*Fleet, error) {
	f := &Fleet{config: config, joining: make(chan struct{}, joiningAtOnce)}
	shared := &protocol.Shared{}
	for i := range config.Shard.Count {
		number := config.Shard.First + i
		client, err := protocol.New(protocol.Config{
			ID: ID(config.Prefix, number), Key: config.Key, Master: config.Master, Transport: config.Transport,
			Filtering: config.Filtering, MaxRequestConnections: 1, Shared: shared, Logger: config.Logger,
		})
		if err != nil {
			return nil, err
		}
		f.minions = append(f.minions, &minion{fleet: f, client: client, number: number})
	}
	return f, nil
}

// Run keeps the minions connected until ctx ends, or until the master turns one away for good.
func (f *Fleet) Run(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for _, m := range f.minions {
		group.Go(func() error { return m.run(groupCtx) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}
