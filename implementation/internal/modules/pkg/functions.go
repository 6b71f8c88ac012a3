package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the pkg.* functions.
func Functions() []*execution.Func {
	latest := managing("pkg.latest_version", "Return the version on offer of packages that are missing or older, or ''.", latestVersion)
	return []*execution.Func{
		managing("pkg.list_pkgs", "Return the version of each installed package.", listPackages),
		managing("pkg.version", "Return the installed version of packages, or ''.", installedVersion),
		latest, latest.Alias("pkg.available_version"),
		managing("pkg.upgrade_available", "Report whether a package has a newer version on offer.", upgradeAvailable),
		managing("pkg.list_upgrades", "Return the new version of each package that has one.", listUpgrades),
		managing("pkg.version_cmp", "Order two versions: -1, 0 or 1.", compareVersions),
		managing("pkg.refresh_db", "Fetch the repositories' indexes.", (*Manager).Refresh),
		managing("pkg.install", "Install packages from the repositories, or from sources.", install),
		managing("pkg.upgrade", "Upgrade all packages, or those of pkgs.", upgrade),
		managing("pkg.remove", "Remove packages.", remover(false)),
		managing("pkg.purge", "Remove packages with their configuration.", remover(true)),
		managing("pkg.hold", "Keep packages at their versions.", holder(true)),
		managing("pkg.autoremove", "Remove the packages that nothing needs any more.", autoremove),
		managing("pkg.owner", "Return the package that a file belongs to, or ''.", owner),
		managing("pkg.unhold", "Undo pkg.hold.", holder(false)),
	}
}

func managing[A, R any](name, doc string, fn func(*Manager, context.Context, A) (R, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (answer R, err error) {
		manager, err := For(env)
		if err != nil {
			return answer, err
		}
		return fn(manager, ctx, a)
	})
}

func listPackages(m *Manager, ctx context.Context, a struct {
	AsLists bool `arg:"versions_as_list"`
	Removed bool `arg:"removed"`
}) (*value.Map, error) {
	inventory, err := m.Inventory(ctx)
	versions, listing := inventory.Installed, value.NewMap()
	if a.Removed {
		versions = inventory.Residual
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		listing.Set(name, versions.Text(name))
		if a.AsLists {
			listing.Set(name, value.From(versions[name]))
		}
	}
	return listing, err
}

// byName answers for one package with its version, and for several with a mapping.
func byName(names []string, version func(name string) string) any {
	if len(names) == 1 && !pyval.HasGlob(names[0]) {
		return version(names[0])
	}
	answers := value.NewMap()
	for _, name := range names {
		answers.Set(name, version(name))
	}
	return answers
}

func installedVersion(m *Manager, ctx context.Context, a struct {
	Names []string `arg:"*names"`
}) (any, error) {
	inventory, err := m.Inventory(ctx)
	if !slices.ContainsFunc(a.Names, pyval.HasGlob) {
		return byName(a.Names, inventory.Installed.Text), err
	}
	matched := value.NewMap()
	for _, name := range slices.Sorted(maps.Keys(inventory.Installed)) {
		if slices.ContainsFunc(a.Names, func(pattern string) bool { return pyval.Fnmatch(name, pattern) }) {
			matched.Set(name, inventory.Installed.Text(name))
		}
	}
	return matched, err
}

type refreshArgs struct {
	Refresh bool `arg:"refresh" default:"true"`
	Options
}

func (m *Manager) refreshIf(ctx context.Context, wanted bool, o Options) (err error) {
	if wanted {
		_, err = m.Refresh(ctx, o)
	}
	return err
}

type latestArgs struct {
	Names []string `arg:"*names"`
	refreshArgs
}

func latestVersion(m *Manager, ctx context.Context, a latestArgs) (any, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	latest, err := m.Latest(ctx, a.Names, a.Options)
	return byName(a.Names, func(name string) string { return latest[name] }), err
}

func upgradeAvailable(m *Manager, ctx context.Context, a struct {
	Name string `arg:"name,required"`
	refreshArgs
}) (bool, error) {
	version, err := latestVersion(m, ctx, latestArgs{[]string{a.Name}, a.refreshArgs})
	return pyval.Truthy(version), err
}

func listUpgrades(m *Manager, ctx context.Context, a refreshArgs) (map[string]string, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	return m.Upgrades(ctx, a.Options)
}

func compareVersions(m *Manager, _ context.Context, a struct {
	First  string `arg:"pkg1,required"`
	Second string `arg:"pkg2,required"`
}) (int, error) {
	return m.Compare(a.First, a.Second), nil
}

func install(m *Manager, ctx context.Context, a struct {
	Selection
	Refresh bool     `arg:"refresh"`
	Sources Requests `arg:"sources,keyword"`
	Saltenv string   `arg:"saltenv,keyword"`
	Options
}) (*value.Map, error) {
	requests, err := a.Requests()
	if a.Sources != nil {
		requests, err = m.Fetch(ctx, a.Sources, m.env.Saltenv(a.Saltenv))
	}
	if err == nil {
		err = m.refreshIf(ctx, a.Refresh, a.Options)
	}
	if err != nil || len(requests) == 0 {
		return value.NewMap(), err
	}
	change, err := m.Install(ctx, requests, a.Options)
	return change.Installed(), problemWith("installing", err)
}

func upgrade(m *Manager, ctx context.Context, a struct {
	refreshArgs
	Pkgs Requests `arg:"pkgs,keyword"`
}) (*value.Map, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	change, err := m.Upgrade(ctx, a.Pkgs.Names(), a.Options)
	return change.Installed(), problemWith("upgrading", err)
}

// Removal reports a removal. apt's purge tells installed packages from leftover configuration.
func (m *Manager) Removal(change Change, purge bool) *value.Map {
	if _, isApt := m.backend.(apt); isApt && purge && change.Installed().Len()+change.Residual().Len() > 0 {
		return value.NewMap("removed", change.Residual(), "installed", change.Installed())
	}
	return change.Installed()
}

func remover(purge bool) func(*Manager, context.Context, Selection) (*value.Map, error) {
	return func(m *Manager, ctx context.Context, a Selection) (*value.Map, error) {
		requests, err := a.Requests()
		if err != nil {
			return nil, err
		}
		change, err := m.Remove(ctx, requests.Names(), purge)
		return m.Removal(change, purge), problemWith("removing", err)
	}
}

func holder(held bool) func(*Manager, context.Context, Selection) (*value.Map, error) {
	return func(m *Manager, ctx context.Context, a Selection) (*value.Map, error) {
		requests, err := a.Requests()
		reports := value.NewMap()
		for _, name := range requests.Names() {
			report, err := m.Hold(ctx, name, held)
			if err != nil {
				return nil, err
			}
			reports.Set(name, value.From(report))
		}
		return reports, err
	}
}

func autoremove(m *Manager, ctx context.Context, a struct {
	ListOnly bool `arg:"list_only"`
	Purge    bool `arg:"purge"`
}) (any, error) {
	_, isApt := m.backend.(apt)
	if a.ListOnly && !isApt {
		return nil, function.ArgumentNotAvailable("list_only")
	} else if a.ListOnly {
		out, err := aptGet(ctx, "--just-print", "autoremove")
		var names []string
		for line := range strings.Lines(out) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "Remv" {
				names = append(names, fields[1])
			}
		}
		return slices.Sorted(slices.Values(names)), err
	}
	change, err := m.change(ctx, func(Inventory) (err error) {
		if isApt {
			_, err = aptGet(ctx, append(chosen(flag{a.Purge, "--purge"}), "autoremove")...)
		} else {
			_, err = dnf{}.run(ctx, Options{}, "autoremove")
		}
		return err
	})
	return change.Installed(), err
}

func owner(m *Manager, ctx context.Context, a struct {
	Paths []string `arg:"*paths"`
}) (any, error) {
	argv := []string{"rpm", "--query", "--queryformat", "%{name}:", "--file", "--"}
	if _, isApt := m.backend.(apt); isApt {
		argv = []string{"dpkg-query", "--search", "--"}
	}
	return byName(a.Paths, func(path string) string {
		out, err := systool.Run(ctx, append(argv, path)...)
		if name, _, _ := strings.Cut(out, ":"); err == nil {
			return name
		}
		return ""
	}), nil
}

// problem is the failure of an operation, such as "installing".
type problem struct {
	operation string
	cause     error
}

func (p problem) Error() string {
	return fmt.Sprintf("Problem encountered %s package(s). Additional info follows:\n\nerrors:\n    - %s",
		p.operation, strings.ReplaceAll(p.cause.Error(), "\n", "\n      "))
}

func problemWith(operation string, err error) error {
	if err == nil {
		return nil
	}
	return problem{operation, err}
}
