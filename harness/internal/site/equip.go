package site

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// equip gives the daemons' hosts what the steps are going to need, before anything runs there.
func (s *Site) equip(ctx context.Context) error {
	needs := &s.spec.Scenario.Needs
	for _, d := range s.Daemons {
		var err error
		if s.spec.Scenario.HostOf(d.Node) == "" {
			err = s.equipHost(ctx, d)
		}
		if err == nil && slices.Contains(needs.Disks, d.Name) {
			err = d.Host.UseDisk(ctx, d.ownFolders("cache", "pki", "var")...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) equipHost(ctx context.Context, d *Daemon) (err error) {
	needs := &s.spec.Scenario.Needs
	if needs.Gates {
		err = d.Host.OfferGates(ctx)
	}
	if err == nil && slices.ContainsFunc(needs.Clocks, func(node string) bool { return s.HostOf(node) == d.Host }) {
		err = d.Host.OwnClock(ctx)
	}
	accounts := map[string]agent.Account{}
	for name, groups := range s.spec.Scenario.AccountsOn(d.Name) {
		accounts[name] = agent.Account{Home: scenario.Home(name), Groups: groups}
	}
	if err != nil || len(accounts) == 0 {
		return err
	}
	return d.Host.AddAccounts(ctx, accounts)
}

// ownFolders gives some of the daemon's, below its host's root.
func (d *Daemon) ownFolders(names ...string) (folders []string) {
	for _, name := range names {
		folders = append(folders, filepath.Join(filepath.Base(d.rootDir()), name))
	}
	return folders
}

// account is the one that the daemon changes to, or "". salt-api and a syndic have their master's.
func (d *Daemon) account() string {
	if master := d.site.spec.Scenario.HostOf(d.Node); master != "" && d.Role != scenario.Minion {
		return d.site.Daemon(master).User
	}
	return d.User
}

// handOver gives each account its home. The daemon's gets its folders, with the modes that Salt's packages give them.
func (d *Daemon) handOver(ctx context.Context) error {
	for name := range d.site.spec.Scenario.AccountsOn(d.Name) {
		if err := d.Host.Give(ctx, agent.Gift{User: name, Folders: []string{scenario.Home(name)}}); err != nil {
			return err
		}
	}
	if d.account() == "" {
		return nil
	}
	var folders []agent.File
	for _, folder := range d.ownFolders("var/log/salt", "var/run") {
		folders = append(folders, agent.File{Path: folder, Mode: openFolder})
	}
	for _, folder := range d.ownFolders("cache", "sock") {
		folders = append(folders, agent.File{Path: folder, Mode: privateFolder})
	}
	if err := d.Host.Write(ctx, folders...); err != nil {
		return err
	}
	return d.Host.Give(ctx, agent.Gift{User: d.account(), Folders: d.ownFolders("", "cache", "pki", "var")})
}

const (
	openFolder    = fs.ModeDir | 0o755
	privateFolder = fs.ModeDir | 0o750
)
