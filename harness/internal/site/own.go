package site

import (
	"context"
	"os"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// copyBatch is about how much of the user's files is held in memory on its way to a host.
const copyBatch = 8 << 20

// copyOwn gives a daemon's host the files of the user's site that its role needs.
func (s *Site) copyOwn(ctx context.Context, d *Daemon) error {
	var files []own.File
	switch {
	case s.spec.Own == nil:
	case d.Role == scenario.Master:
		files = s.spec.Own.Master.Files
	case d.Role == scenario.Minion:
		files = s.spec.Own.Minion.Files
	}
	var batch []agent.File
	size := 0
	for i, file := range files {
		var text []byte
		var err error
		if !file.Mode.IsDir() {
			text, err = os.ReadFile(file.From)
		}
		batch, size = append(batch, agent.File{Path: file.To, Text: string(text), Mode: file.Mode}), size+len(text)
		if err == nil && (size > copyBatch || i == len(files)-1) {
			err, batch, size = d.Host.Write(ctx, batch...), nil, 0
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prefetch gives a master its git remotes and custom modules. Left to itself, Salt answers its first minions without.
func (s *Site) prefetch(ctx context.Context, d *Daemon) error {
	if s.spec.Own == nil || d.Role != scenario.Master {
		return nil
	}
	for _, runner := range s.spec.Own.Prefetch {
		// A remote that cannot be fetched is for the master to complain of.
		if _, err := d.Run(ctx, startLimit, "salt-run", runner); err != nil {
			return err
		}
	}
	return nil
}

// members are those of the user's site that a shard imitates.
func (s *Site) members(shard *Shard) []fleet.Member {
	all := s.spec.Members[shard.Node.Name]
	if len(all) == 0 {
		return nil
	}
	return all[shard.Minions.First-1:][:shard.Minions.Count]
}

// namesOf gives the ids of a fleet's minions.
func (s *Site) namesOf(node, prefix string) fleet.Names {
	var ids []string
	for _, member := range s.spec.Members[node] {
		if member.ID == "" {
			break
		}
		ids = append(ids, member.ID)
	}
	if ids != nil {
		return fleet.Names{IDs: ids}
	}
	return fleet.Names{Prefix: prefix}
}

func (s *Site) needsPython() bool {
	return s.spec.Scenario.NeedsPython() || s.spec.Own != nil && s.spec.Own.HasPython()
}
