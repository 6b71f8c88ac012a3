package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Shard is the part of a fleet that one agent runs, in its own process.
type Shard struct {
	Node, Master, Transport, Prefix string
	Filtering                       bool
	Minions                         fleet.Shard
	Seed                            uint64
}

type shard struct {
	node  string
	fleet *fleet.Fleet
	// stopFlood ends the flood under way. The agent's lock guards it.
	stopFlood func()
}

// StartFleet starts virtual minions. Each one that joins is reported through Poll.
func (a *Agent) StartFleet(spec Shard, _ *None) error {
	key, err := protocol.GenerateKey()
	if err != nil {
		return err
	}
	log, err := a.createLog(spec.Node)
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(log, nil))
	var reasons sync.Map
	minions, err := fleet.New(fleet.Config{
		Master: spec.Master, Transport: spec.Transport, Filtering: spec.Filtering, Prefix: spec.Prefix,
		Shard: spec.Minions, Seed: spec.Seed, Key: key, Logger: logger,
		Ready: func(id string) {
			a.report(record.Entry{Ready: &record.Ready{Node: spec.Node, Minion: id, Virtual: true}})
		},
		Waiting: func(id string, why error) {
			if _, told := reasons.LoadOrStore(why.Error(), true); !told {
				logger.Warn("cannot join yet", "id", id, "error", why)
			}
		},
	})
	if err != nil {
		return errors.Join(err, log.Close())
	}
	a.mu.Lock()
	a.shard = &shard{node: spec.Node, fleet: minions, stopFlood: func() {}}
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

func (a *Agent) runningShard() *shard {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.shard
}
