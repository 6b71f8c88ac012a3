// Package pkg manages the system's packages with apt or dnf.
package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/value"
)

// Versions holds each package's versions. Only kernels and their like have more than one.
type Versions map[string][]string

// Text returns a package's versions joined by commas, or "" if it has none.
func (v Versions) Text(name string) string { return strings.Join(v[name], ",") }

// Inventory is what the package database knows.
type Inventory struct {
	Installed Versions
	// Residual packages were removed, but their configuration was kept.
	Residual Versions
	Held     map[string]bool
}

// Options is the arguments that steer the package manager.
type Options struct {
	FromRepo          string             `arg:"fromrepo,keyword"`
	SkipVerify        bool               `arg:"skip_verify,keyword"`
	Reinstall         bool               `arg:"reinstall,keyword"`
	DownloadOnly      bool               `arg:"downloadonly,keyword"`
	InstallRecommends bool               `arg:"install_recommends,keyword" default:"true"`
	OnlyUpgrade       bool               `arg:"only_upgrade,keyword"`
	ForceNewConfig    bool               `arg:"force_conf_new,keyword"`
	UpdateHolds       bool               `arg:"update_holds,keyword"`
	DistUpgrade       bool               `arg:"dist_upgrade,keyword"`
	CacheValidTime    int                `arg:"cache_valid_time,keyword"`
	EnableRepo        function.CommaList `arg:"enablerepo,keyword"`
	DisableRepo       function.CommaList `arg:"disablerepo,keyword"`
	Repo              string             `arg:"repo,keyword"` // an older name for fromrepo
	SetOptions        []string           `arg:"setopt,keyword"`
	DisableExcludes   string             `arg:"disableexcludes,keyword"`
	Branch            string             `arg:"branch,keyword"`
	Env               *value.Map         `arg:"env,keyword"`
	Debconf           string             `arg:"debconf,keyword"`
}

func (o Options) release() string { return cmp.Or(o.FromRepo, o.Repo) }

func (o Options) environment() (pairs []string) {
	for name, setting := range o.Env.All() {
		pairs = append(pairs, pyval.Str(name)+"="+pyval.Str(setting))
	}
	return pairs
}

// backend is one package manager's programs.
type backend interface {
	// databases lists the files that change whenever the inventory does.
	databases() []string
	inventory(ctx context.Context) (Inventory, error)
	refresh(ctx context.Context, o Options) (any, error)
	// offered returns the versions that the repositories have, the one that would be installed first.
	offered(ctx context.Context, names []string, o Options) (Versions, error)
	upgrades(ctx context.Context, o Options) (map[string]string, error)
	// pin spells a package at a version, for install.
	pin(name, version string) string
	install(ctx context.Context, targets []string, o Options) error
	upgrade(ctx context.Context, names []string, o Options) error
	remove(ctx context.Context, names []string, purge bool) error
	hold(ctx context.Context, name string, held bool) error
	fileVersion(ctx context.Context, path string) (string, error)
	// compareParts orders two upstream versions, or two releases.
	compareParts(a, b string) int
}

// Manager is the system's package manager.
type Manager struct {
	backend
	env *execution.Env
}

// changing keeps this process's jobs and parallel states from fighting over the database's lock.
var changing sync.Mutex

// For returns the package manager of the minion's operating system.
func For(env *execution.Env) (*Manager, error) {
	switch family := env.Grains().At("os_family"); family {
	case "Debian":
		return &Manager{apt{arch: pyval.Str(env.Grains().At("osarch"))}, env}, nil
	case "RedHat":
		return &Manager{dnf{arch: pyval.Str(env.Grains().At("osarch"))}, env}, nil
	default:
		return nil, fmt.Errorf("pkg is not available for the os_family %s; there are apt (Debian) and dnf (RedHat)", pyval.Str(family))
	}
}

type inventoryKey struct{}

type stampedInventory struct {
	Inventory
	stamp string
}

// Inventory lists the packages. A job asks the system again only when the database has changed.
func (m *Manager) Inventory(ctx context.Context) (Inventory, error) {
	stamp := ""
	for _, path := range m.databases() {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(info.ModTime().UnixNano(), info.Size())
		}
	}
	if known, ok := m.env.Scratch().Load(inventoryKey{}); ok && stamp != "" && known.(stampedInventory).stamp == stamp {
		return known.(stampedInventory).Inventory, nil
	}
	inventory, err := m.inventory(ctx)
	if err == nil {
		m.env.Scratch().Store(inventoryKey{}, stampedInventory{inventory, stamp})
	}
	return inventory, err
}

// Refresh fetches the repositories' indexes.
func (m *Manager) Refresh(ctx context.Context, o Options) (any, error) {
	changing.Lock()
	defer changing.Unlock()
	return m.refresh(ctx, o)
}

// Upgrades returns the new version of each package that has one.
func (m *Manager) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	return m.upgrades(ctx, o)
}

// Latest returns the version on offer of each package that is missing or older than that.
func (m *Manager) Latest(ctx context.Context, names []string, o Options) (map[string]string, error) {
	inventory, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	offered, err := m.offered(ctx, names, o)
	latest := map[string]string{}
	for name, versions := range offered {
		if !slices.ContainsFunc(inventory.Installed[name], func(have string) bool { return m.Compare(have, versions[0]) >= 0 }) {
			latest[name] = versions[0]
		}
	}
	return latest, err
}

// Change is what an operation did to the inventory.
type Change struct{ Before, After Inventory }

// Installed gives the old and new version of each package that came, went or changed.
func (c Change) Installed() *value.Map { return differences(c.Before.Installed, c.After.Installed) }

// Residual is Installed for the packages of which only configuration is left.
func (c Change) Residual() *value.Map { return differences(c.Before.Residual, c.After.Residual) }

func differences(before, after Versions) *value.Map {
	changes := value.NewMap()
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)))) {
		if before.Text(name) != after.Text(name) {
			changes.Set(name, value.NewMap("old", before.Text(name), "new", after.Text(name)))
		}
	}
	return changes
}

// change runs an operation. What it changed is reported even when it fails.
func (m *Manager) change(ctx context.Context, operation func(Inventory) error) (c Change, err error) {
	changing.Lock()
	defer changing.Unlock()
	if c.Before, err = m.Inventory(ctx); err != nil {
		return Change{}, err
	}
	failure := operation(c.Before)
	m.env.Scratch().Delete(inventoryKey{})
	if c.After, err = m.Inventory(ctx); err != nil {
		return Change{}, errors.Join(failure, err)
	}
	return c, failure
}

// Install installs packages from the repositories, or from their sources.
func (m *Manager) Install(ctx context.Context, requests Requests, o Options) (Change, error) {
	if _, isApt := m.backend.(apt); isApt && o.Debconf != "" {
		if _, err := m.env.Call(ctx, "debconf.set_file", function.Positional(o.Debconf)); err != nil {
			return Change{}, err
		}
	}
	targets := make([]string, len(requests))
	for i, request := range requests {
		var err error
		if targets[i], err = m.target(ctx, request, o); err != nil {
			return Change{}, err
		}
	}
	return m.change(ctx, func(Inventory) error { return m.install(ctx, targets, o) })
}

// target turns a request into what the package manager is asked for.
func (m *Manager) target(ctx context.Context, request Request, o Options) (string, error) {
	if request.File != "" || request.Version == "" || request.Version == "latest" {
		return cmp.Or(request.File, request.Name), nil
	}
	offered, err := m.offered(ctx, []string{request.Name}, o)
	if err != nil {
		return "", err
	}
	fitting := slices.DeleteFunc(offered[request.Name], func(version string) bool { return !fulfils(version, request.Version, m.Compare) })
	if len(fitting) == 0 {
		return "", fmt.Errorf("No version matching '%s' could be found for the package %s", request.Version, request.Name)
	}
	return m.pin(request.Name, slices.MaxFunc(fitting, m.Compare)), nil
}

// Fetch downloads package files, given as name and URL, and reads their versions.
func (m *Manager) Fetch(ctx context.Context, sources Requests, saltenv string) (Requests, error) {
	fetched := slices.Clone(sources)
	for i, entry := range sources {
		source, err := filesource.Choose(ctx, m.env.Files(), saltenv, entry.Version, filesource.Options{SkipVerify: true, VerifySSL: true})
		if err == nil {
			fetched[i].File, err = source.Fetch(ctx, "")
		}
		if err == nil {
			fetched[i].Version, err = m.fileVersion(ctx, fetched[i].File)
		}
		if err != nil {
			return nil, fmt.Errorf("Unable to cache %s: %w", source, err)
		}
	}
	return fetched, nil
}

// Upgrade upgrades the named packages, or all.
func (m *Manager) Upgrade(ctx context.Context, names []string, o Options) (Change, error) {
	return m.change(ctx, func(Inventory) error { return m.upgrade(ctx, names, o) })
}

// Remove removes those of the packages that are there, with purge their configuration too.
func (m *Manager) Remove(ctx context.Context, names []string, purge bool) (Change, error) {
	return m.change(ctx, func(inventory Inventory) error {
		present := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return inventory.Installed[name] == nil && (!purge || inventory.Residual[name] == nil)
		})
		if len(present) == 0 {
			return nil
		}
		return m.remove(ctx, present, purge)
	})
}

// HoldReport is how holding or releasing one package went.
type HoldReport struct {
	Name    string     `salt:"name"`
	Changes *value.Map `salt:"changes"`
	Result  any        `salt:"result"`
	Comment string     `salt:"comment"`
}

// Hold keeps a package at its version, or releases it. In a test run it only says so.
func (m *Manager) Hold(ctx context.Context, name string, held bool) (HoldReport, error) {
	report := HoldReport{Name: name, Changes: value.NewMap(), Result: true}
	already, would, done, was, now := "is already set to be held", "is set to be held", "is now being held", "install", "hold"
	if !held {
		already, would, done, was, now = "is already set not to be held", "is set not to be held", "is no longer being held", now, was
	}
	phrase := already
	_, err := m.change(ctx, func(inventory Inventory) error {
		switch {
		case inventory.Held[name] == held:
			return nil
		case m.env.Settings().Test:
			phrase, report.Result = would, nil
			return nil
		}
		phrase, report.Changes = done, value.NewMap("old", was, "new", now)
		return m.hold(ctx, name, held)
	})
	report.Comment = fmt.Sprintf("Package %s %s.", name, phrase)
	return report, err
}
