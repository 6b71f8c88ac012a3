package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/host/thrift"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// Shard is the part of a fleet that one agent runs, in its own process.
type Shard struct {
	Node, Master, Transport, Prefix string
	Filtering                       bool
	Minions                         fleet.Shard
	// Shards is how many share the machine.
	Shards int
	Seed   uint64
	// Profile is the text of the fleet's profile, and Salt the version of the minion to imitate. Both may be empty.
	Profile, Salt string
	Members       []fleet.Member
	// Options is the YAML of a site's minion options, over which the profile's win. Overrides wins over both.
	Options, Overrides string
	// PublishPort overrides the port that the master announces.
	PublishPort int
	// Load, if set, leaves it to load steps to join the minions.
	Load *LoadShard
}

type shard struct {
	node  string
	fleet *fleet.Fleet
	// watch is set in a plan.
	watch            *fleetWatch
	offline, stalled affliction
	// stopFlood ends the flood under way. The agent's lock guards it.
	stopFlood func()
}

func (spec Shard) config() (config fleet.Config, err error) {
	config = fleet.Config{
		Master: spec.Master, PublishPort: spec.PublishPort, Transport: spec.Transport, Filtering: spec.Filtering,
		Prefix: spec.Prefix, Shard: spec.Minions, Members: spec.Members, Seed: spec.Seed, Salt: spec.Salt,
	}
	if spec.Profile != "" {
		if config.Profile, err = profile.Parse("profile", []byte(spec.Profile)); err != nil {
			return config, err
		}
	}
	if config.Options, err = optionsIn(spec.Options); err != nil {
		return config, err
	}
	if config.Overrides, err = optionsIn(spec.Overrides); err != nil {
		return config, err
	}
	if spec.Load != nil && spec.Load.Key != nil {
		config.Key, err = protocol.ParseKey(spec.Load.Key)
	} else {
		config.Key, err = protocol.GenerateThrowawayKey()
	}
	return config, err
}

func optionsIn(text string) (*value.Map, error) {
	loaded, err := saltyaml.Load([]byte(text), "the minions' options")
	options, _ := loaded.(*value.Map)
	return options, err
}

// StartFleet starts virtual minions. Each one that joins is reported through Poll.
func (a *Agent) StartFleet(spec Shard, _ *None) error {
	config, err := spec.config()
	if err != nil {
		return err
	}
	thrift.ShareCores(spec.Shards)
	log, err := a.createLog(spec.Node)
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(log, nil))
	var reasons sync.Map
	config.Logger = logger
	config.SawPillar = a.pillar.learner.Compiled
	config.Ready = func(id string) {
		a.report(record.Entry{Ready: &record.Ready{Node: spec.Node, Minion: id, Virtual: true}})
	}
	config.Waiting = func(id string, why error) {
		if _, told := reasons.LoadOrStore(why.Error(), true); !told {
			logger.Warn("cannot join yet", "id", id, "error", why)
		}
	}
	running := &shard{node: spec.Node, stopFlood: func() {}}
	if spec.Load != nil {
		thrift.CollectRarely()
		running.watch = watchFleet(&config, *spec.Load)
	}
	minions, err := fleet.New(config)
	if err != nil {
		return errors.Join(err, log.Close())
	}
	running.fleet = minions
	a.mu.Lock()
	a.shard = running
	a.mu.Unlock()
	a.work.Go(func() {
		defer log.Close()
		if err := minions.Run(a.ctx); err != nil {
			a.report(record.Entry{Gap: &record.Gap{Node: spec.Node, Reason: "the virtual minions gave up: " + err.Error()}})
		}
	})
	return nil
}

// Flood sends returns until they are all acknowledged, one is refused, or StopFlood is called.
// Each acknowledgement is reported through Poll.
func (a *Agent) Flood(flood fleet.Flood, _ *None) error {
	running := a.runningShard()
	if running == nil {
		return errors.New("no fleet runs here")
	}
	ctx, stop := context.WithCancel(a.ctx)
	defer stop()
	a.mu.Lock()
	running.stopFlood = stop
	a.mu.Unlock()
	err := running.fleet.Flood(ctx, flood, func(jid, id string) {
		a.report(record.Entry{Ack: &record.Ack{JID: jid, Minion: id}})
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// StopFlood ends the flood under way, if there is one.
func (a *Agent) StopFlood(_ None, _ *None) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.shard != nil {
		a.shard.stopFlood()
	}
	return nil
}

// WindDown keeps the virtual minions, if there are any, from coming back to a master that stops.
func (a *Agent) WindDown(_ None, _ *None) error {
	if running := a.runningShard(); running != nil {
		resetOnClose()
		running.fleet.WindDown()
	}
	return nil
}

// resetOnClose has this process's connections end with a reset, which the kernel forgets after ten seconds in place of
// two minutes. Docker reads through all that it remembers for each container that ends.
func resetOnClose() {
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		_ = syscall.SetsockoptLinger(fd, syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1}) // Some are no sockets.
	}
}

func (a *Agent) runningShard() *shard {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.shard
}
