package site

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// helper is a server that is no part of Salt, on a host of its own.
type helper struct {
	scenario.Node
	host *Host
	url  string
}

func (s *Site) startHelpers(ctx context.Context) (err error) {
	for _, h := range s.helpers {
		if err = s.Put(ctx, h.Name, h.Files); err == nil && h.Role != scenario.SSHD {
			h.url, err = h.host.Serve(ctx, agent.Service{Node: h.Name, Address: h.host.Address, IsGit: h.Role == scenario.Git})
		}
		if err != nil {
			return err
		}
	}
	return s.startSSH(ctx)
}

// Expand fills in the folder of the daemon's host, and the addresses of helpers and masters.
func (d *Daemon) Expand(text string) string { return d.site.expand(d.Host, text) }

func (s *Site) expand(host *Host, text string) string {
	for _, h := range s.helpers {
		text = strings.ReplaceAll(text, scenario.URLMark(h.Name), h.url)
	}
	for _, d := range s.DaemonsWith(scenario.Master) {
		if mark := scenario.AddressMark(d.Name); strings.Contains(text, mark) {
			text = strings.ReplaceAll(text, mark, d.address())
		}
	}
	return strings.ReplaceAll(text, scenario.RootMark, host.Info.Root)
}

// folderOf is where a node's files go, below its host's root.
func (s *Site) folderOf(node string) string {
	if slices.Contains([]scenario.Role{scenario.Git, scenario.Web}, s.spec.Scenario.Nodes[node].Role) {
		return agent.Served
	}
	return ""
}

// Put writes files on the host of a daemon or a helper.
func (s *Site) Put(ctx context.Context, node string, files map[string]scenario.File) error {
	host := s.HostOf(node)
	return host.Write(ctx, s.place(host, s.folderOf(node), files)...)
}

// Commit changes a git remote, and gives the commit's id.
func (s *Site) Commit(ctx context.Context, remote string, files map[string]scenario.File, change agent.Change) (string, error) {
	host, removed := s.HostOf(remote), change.Remove
	change.Files, change.Remove = s.place(host, agent.Served, files), nil
	for _, path := range removed {
		change.Remove = append(change.Remove, filepath.Join(agent.Served, path))
	}
	return host.Commit(ctx, change)
}

func (s *Site) place(host *Host, folder string, files map[string]scenario.File) (placed []agent.File) {
	for path, file := range files {
		one := agent.File{Path: filepath.Join(folder, path), Text: file.Content, Mode: file.Mode}
		if !file.Copied {
			one.Text = s.expand(host, one.Text)
		}
		placed = append(placed, one)
	}
	return placed
}
