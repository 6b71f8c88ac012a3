package site

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/reports/x/record"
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
	if s.spec.Own == nil || d.Role != scenario.Master || len(s.spec.Own.Prefetch) == 0 {
		return nil
	}
	// From 3008 on a runner needs this folder, which only a master makes.
	if err := d.Host.Write(ctx, agent.File{Path: filepath.Join(string(scenario.Master), "cache", "proc"), Mode: fs.ModeDir}); err != nil {
		return err
	}
	d.unfetched = slices.Clone(s.spec.Own.Prefetch)
	_, err := d.fetch(ctx)
	return err
}

// finishPrefetch runs what needed a master that is up, and records the remotes that still cannot be had. A module that
// is missing, the master complains of itself.
func (s *Site) finishPrefetch(ctx context.Context, d *Daemon) error {
	failures, err := d.fetch(ctx)
	for _, runner := range d.unfetched {
		text := fmt.Sprintf("salt-run %s failed: %s", runner, failures[runner])
		s.spec.Journal.Add(record.Entry{Notice: &record.Notice{Node: d.Name, Text: text, Incomplete: strings.HasSuffix(runner, ".update")}})
	}
	d.unfetched = nil
	return err
}

// fetch runs the runners that have yet to succeed, and gives the last line of each that fails.
func (d *Daemon) fetch(ctx context.Context) (failures map[string]string, err error) {
	failures = map[string]string{}
	d.unfetched = slices.DeleteFunc(d.unfetched, func(runner string) bool {
		output, runErr := d.Within(startLimit).Run(ctx, "salt-run", runner)
		printed := strings.TrimSpace(string(output.Stdout) + string(output.Stderr))
		failures[runner], err = printed[strings.LastIndex(printed, "\n")+1:], cmp.Or(err, runErr)
		return runErr == nil && output.Status == 0 && !output.TimedOut && !strings.Contains(printed, "Exception occurred")
	})
	return failures, err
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
