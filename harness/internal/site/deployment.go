package site

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/load/deployment"
)

// Deployment is a master that someone else runs. The site then has no daemons: only its shards, and a first host
// from which to reach the master.
type Deployment = deployment.Deployment

func (s *Site) attach(ctx context.Context) error {
	d := s.spec.Deployment
	for _, shard := range s.Shards {
		shard.MasterAddress, shard.prefix = d.Address, d.Prefix
	}
	if d.PID != 0 {
		node := s.spec.Scenario.DefaultMaster()
		if err := s.hosts[0].Follow(ctx, agent.Foreign{Node: node, PID: d.PID}); err != nil {
			return err
		}
	}
	return s.startFleet(ctx)
}
