package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

// dnf drives dnf and rpm.
type dnf struct{ arch string }

// rpmFormat is understood by rpm and by dnf repoquery alike.
const rpmFormat = "%{name} %{arch} %{epoch}:%{version}-%{release}\n"

// updatesAvailable is the exit status of dnf check-update when there are some.
const updatesAvailable = 100

func (dnf) databases() []string {
	return []string{"/var/lib/rpm/rpmdb.sqlite", "/var/lib/rpm/rpmdb.sqlite-wal", "/var/lib/rpm/Packages", lockList}
}

// parse reads lines of rpmFormat, newest version last. Only a foreign architecture is part of a name.
func (d dnf) parse(out string) Versions {
	versions := Versions{}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[0] == "gpg-pubkey" || fields[1] == "src" {
			continue
		}
		name := fields[0]
		if fields[1] != "noarch" && fields[1] != d.arch && d.arch != "None" {
			name += "." + fields[1]
		}
		versions[name] = append(versions[name], withoutZeroEpoch(fields[2]))
	}
	for _, list := range versions {
		slices.SortFunc(list, (&Manager{backend: d}).Compare)
	}
	return versions
}

func withoutZeroEpoch(version string) string {
	return strings.TrimPrefix(strings.TrimPrefix(version, "(none):"), "0:")
}

func (d dnf) inventory(ctx context.Context) (Inventory, error) {
	out, err := systool.Run(ctx, "rpm", "--query", "--all", "--queryformat", rpmFormat)
	held, unreadable := lockedVersions(hostinfo.Text(dnf5Locks), hostinfo.Text(lockList))
	return Inventory{Installed: d.parse(out), Held: held}, errors.Join(err, unreadable)
}

const lockList, dnf5Locks = "/etc/dnf/plugins/versionlock.list", "/etc/dnf/versionlock.toml"

// lockedVersions reads dnf5's file, and the lines of dnf 4's versionlock plugin, such as curl-0:7.76.1-26.el9.*.
func lockedVersions(dnf5, dnf4 string) (map[string]bool, error) {
	var locks struct{ Packages []struct{ Name string } }
	if _, err := toml.Decode(dnf5, &locks); err != nil {
		return nil, fmt.Errorf("%s: %w", dnf5Locks, err)
	}
	held := map[string]bool{}
	for _, lock := range locks.Packages {
		held[lock.Name] = true
	}
	for _, line := range textedit.BareLines(dnf4) {
		if parts := strings.Split(line, "-"); len(parts) > 2 && !strings.ContainsAny(line[:1], "#!") {
			held[strings.Join(parts[:len(parts)-2], "-")] = true
		}
	}
	return held, nil
}

func (dnf) run(ctx context.Context, o Options, args ...string) (string, error) {
	argv := append([]string{"dnf", "--quiet", "--assumeyes"}, chosen(
		flag{o.release() != "", "--disablerepo=*"},
		flag{o.release() != "", "--enablerepo=" + o.release()},
		flag{len(o.DisableRepo) > 0, "--disablerepo=" + strings.Join(o.DisableRepo, ",")},
		flag{len(o.EnableRepo) > 0, "--enablerepo=" + strings.Join(o.EnableRepo, ",")},
		flag{o.SkipVerify, "--nogpgcheck"},
	)...)
	argv = append(argv, chosen(flag{o.DisableExcludes != "", "--disableexcludes=" + o.DisableExcludes}, flag{o.Branch != "", "--branch=" + o.Branch})...)
	for _, option := range o.SetOptions {
		argv = append(argv, "--setopt="+option)
	}
	return systool.RunCommand(ctx, subprocess.Command{Argv: systool.InOwnScope(append(argv, args...)...), Env: o.environment()})
}

// refresh answers whether there are updates: True, or else None.
func (d dnf) refresh(ctx context.Context, o Options) (any, error) {
	_, err := d.run(ctx, o, "--refresh", "check-update")
	if exit, ok := errors.AsType[*systool.ExitError](err); ok && exit.Code == updatesAvailable {
		return true, nil
	}
	return nil, err
}

func (d dnf) offered(ctx context.Context, names []string, o Options) (Versions, error) {
	out, err := d.run(ctx, o, append([]string{"repoquery", "--available", "--queryformat", rpmFormat}, names...)...)
	offered := d.parse(out)
	for _, versions := range offered {
		slices.Reverse(versions)
	}
	return offered, err
}

func (d dnf) upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := d.run(ctx, o, "repoquery", "--upgrades", "--queryformat", rpmFormat)
	upgrades := map[string]string{}
	for name, versions := range d.parse(out) {
		upgrades[name] = versions[len(versions)-1]
	}
	return upgrades, err
}

func (dnf) pin(name, version string) string {
	for _, arch := range []string{".i686", ".x86_64", ".aarch64"} {
		if bare, ok := strings.CutSuffix(name, arch); ok {
			return bare + "-" + version + arch
		}
	}
	return name + "-" + version
}

func (d dnf) install(ctx context.Context, targets []string, o Options) error {
	if o.UpdateHolds {
		return function.ArgumentNotAvailable("update_holds")
	}
	verb := "install"
	if o.Reinstall {
		verb = "reinstall"
	} else if o.OnlyUpgrade {
		verb = "upgrade"
	}
	flags := chosen(flag{o.DownloadOnly, "--downloadonly"}, flag{!o.InstallRecommends, "--setopt=install_weak_deps=False"})
	_, err := d.run(ctx, o, slices.Concat([]string{verb, "--best", "--allowerasing"}, flags, targets)...)
	return err
}

func (d dnf) upgrade(ctx context.Context, names []string, o Options) error {
	o.OnlyUpgrade = true
	return d.install(ctx, names, o)
}

func (d dnf) remove(ctx context.Context, names []string, _ bool) error {
	_, err := d.run(ctx, Options{}, append([]string{"remove"}, names...)...)
	return err
}

func (d dnf) hold(ctx context.Context, name string, held bool) error {
	_, err := d.run(ctx, Options{}, "versionlock", map[bool]string{true: "add", false: "delete"}[held], name)
	return err
}

func (dnf) fileVersion(ctx context.Context, path string) (string, error) {
	out, err := systool.Run(ctx, "rpm", "--query", "--package", "--queryformat", "%{epoch}:%{version}-%{release}", path)
	return withoutZeroEpoch(strings.TrimSpace(out)), err
}
