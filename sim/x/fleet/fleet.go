// Package fleet runs virtual minions: real protocol, simulated work. Each has its own id, grains, session key and
// connections, and the timers of Salt's own minion. None ever runs a command or changes a file.
//
// Like everything under x, it may change in any release.
package fleet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// joiningAtOnce keeps a fleet's start from timing out on a Python master, which admits about 15 minions a second.
const joiningAtOnce = 16

// ErrOffline is the error of an operation on a minion that has not joined, or has left.
var ErrOffline = errors.New("the minion is offline")

// Fleet is one shard of virtual minions. Its methods take a minion's index in the shard, from 0, and are safe for
// concurrent use.
type Fleet struct {
	config  Config
	release release
	options *profile.Options
	tls     *tls.Config
	minions []*minion
	joining chan struct{} // nil if there is no limit
	online  atomic.Int64

	windingDown atomic.Bool

	shared protocol.Shared
	files  fileStore
	scope  scope
	warned sync.Map
	// lastRunRequests is how many requests the latest state run made for files.
	lastRunRequests atomic.Int64

	// alive ends with Run.
	alive context.Context
	end   context.CancelCauseFunc

	mu      sync.Mutex
	lastJob int64
}

// New prepares a fleet, which connects once it is Run.
func New(config Config) (*Fleet, error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Profile = cmp.Or(config.Profile, profile.Default())
	if config.OwnJobsOnly && config.Prefix == "" {
		return nil, errors.New("a fleet without a prefix cannot tell its own jobs from other people's")
	}
	f := &Fleet{config: config, release: releaseOf(config), scope: scope{prefix: config.Prefix}}
	if err := f.readOptions(); err != nil {
		return nil, err
	}
	if config.JoiningAtOnce >= 0 {
		f.joining = make(chan struct{}, cmp.Or(config.JoiningAtOnce, joiningAtOnce))
	}
	for i := range config.Shard.Count {
		number := config.Shard.First + i
		f.minions = append(f.minions, &minion{
			fleet: f, number: number, id: cmp.Or(config.member(number).ID, ID(config.Prefix, number)), key: config.Key,
			chance: *rand.NewPCG(config.Seed, uint64(number)),
		})
	}
	// Every client has the same settings, so one shows whether they are valid.
	trial, err := (&minion{fleet: f, id: ID(config.Prefix, 1), key: config.Key}).newLink(context.Background())
	if err != nil {
		return nil, err
	}
	trial.Close()
	if config.OwnKeys {
		if err := f.deriveKeys(); err != nil {
			return nil, err
		}
	}
	f.alive, f.end = context.WithCancelCause(context.Background())
	return f, nil
}

func (f *Fleet) readOptions() (err error) {
	if f.options, err = profile.OptionsOf(f.release.options(), f.config.Options, f.config.Profile.Minion, f.config.Overrides); err == nil {
		f.tls, err = protocol.ClientTLS(f.options.SSL)
	}
	if err != nil {
		return fmt.Errorf("the minions' options: %w", err)
	}
	for _, caveat := range f.options.Caveats() {
		f.config.Logger.Warn(caveat)
	}
	return nil
}

// Caveats are those of the minions' options.
func (f *Fleet) Caveats() []string { return f.options.Caveats() }

// warnOnce logs what every minion would, and reports whether it was the first time.
func (f *Fleet) warnOnce(message, key, detail string) bool {
	_, told := f.warned.LoadOrStore(message+detail, true)
	if !told {
		f.config.Logger.Warn(message, key, detail)
	}
	return !told
}

// deriveKeys does all of the arithmetic now, so that none of it is taken for the master's slowness.
func (f *Fleet) deriveKeys() error {
	ring := protocol.NewKeyRing(f.config.Key)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, m := range f.minions {
		group.Go(func() (err error) {
			if m.key, err = ring.Key(m.number); err == nil {
				_, err = m.key.Token()
			}
			return err
		})
	}
	return group.Wait()
}

// Run keeps the minions connected until ctx ends or, unless the fleet is Manual, until the master turns one away for
// good. A fleet runs once.
func (f *Fleet) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { f.end(nil) })()
	for i := 0; i < len(f.minions) && !f.config.Manual; i++ {
		f.Join(i)
	}
	<-f.alive.Done()
	for i := range f.minions {
		f.Leave(i)
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(f.alive)
}

// Size is the number of minions in the shard.
func (f *Fleet) Size() int { return len(f.minions) }

// ID is a minion's id.
func (f *Fleet) ID(i int) string { return f.minions[i].id }

// Join starts a minion, as if its daemon were started, and returns at once. It does nothing to one that runs.
func (f *Fleet) Join(i int) {
	_, _ = f.minions[i].join() // It fails only once the fleet has ended.
}

// JoinAndWait is Join, and then waits until the minion is online or has been turned away. The minion outlives ctx.
func (f *Fleet) JoinAndWait(ctx context.Context, i int) error {
	p, err := f.minions[i].join()
	if err != nil {
		return err
	}
	select {
	case <-p.joined:
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leave stops a minion, and returns when its connections are closed. Its jobs are abandoned.
func (f *Fleet) Leave(i int) { f.minions[i].leave() }

// WindDown has each minion leave when it next loses the master, in place of dialling it again.
func (f *Fleet) WindDown() { f.windingDown.Store(true) }

// Online reports whether a minion has joined and not left. It may have lost the master since.
func (f *Fleet) Online(i int) bool {
	_, err := f.minions[i].online()
	return err == nil
}

// OnlineCount is the number of minions that are Online.
func (f *Fleet) OnlineCount() int { return int(f.online.Load()) }

// Stall makes a minion stop reading the publish port at the next publication, or makes it read on.
func (f *Fleet) Stall(i int, stalled bool) { f.minions[i].stall(stalled) }

// Share returns the indexes of n minions, or of all if there are fewer, spread evenly over the shard.
func (f *Fleet) Share(n int) []int {
	indexes := make([]int, max(0, min(n, len(f.minions))))
	for i := range indexes {
		indexes[i] = i * len(f.minions) / len(indexes)
	}
	return indexes
}
