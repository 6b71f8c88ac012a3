package pkg

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// apt drives apt-get and dpkg.
type apt struct{ arch string }

func (apt) databases() []string { return []string{"/var/lib/dpkg/status"} }

func (a apt) inventory(ctx context.Context) (Inventory, error) {
	out, err := systool.Run(ctx, "dpkg-query", "--show", "--showformat", `${Status} ${Package} ${Version} ${Architecture}\n`)
	inventory := Inventory{Installed: Versions{}, Residual: Versions{}, Held: map[string]bool{}}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) != 6 {
			continue
		}
		selection, status, name, version, arch := fields[0], fields[2], fields[3], fields[4], fields[5]
		if arch != "all" && arch != a.arch && a.arch != "None" {
			name += ":" + arch
		}
		switch status {
		case "installed", "triggers-pending", "triggers-awaited":
			inventory.Installed[name] = append(inventory.Installed[name], version)
		case "config-files":
			inventory.Residual[name] = append(inventory.Residual[name], version)
		}
		inventory.Held[name] = selection == "hold"
	}
	return inventory, err
}

// aptGet runs apt-get without questions, waiting a while for another's lock.
func aptGet(ctx context.Context, args ...string) (string, error) {
	return Options{}.aptGet(ctx, args...)
}

func (o Options) aptGet(ctx context.Context, args ...string) (string, error) {
	return systool.RunCommand(ctx, subprocess.Command{
		Argv: systool.InOwnScope(append([]string{"apt-get", "-q", "-y", "-o", "DPkg::Lock::Timeout=120"}, args...)...),
		Env: append([]string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1"},
			o.environment()...),
	})
}

// refresh answers, by index, True if it was fetched, None if it was current and False if it was not had.
func (apt) refresh(ctx context.Context, o Options) (any, error) {
	indexes := value.NewMap()
	if info, err := os.Stat("/var/lib/apt/lists"); err == nil && time.Since(info.ModTime()) < time.Duration(o.CacheValidTime)*time.Second {
		return indexes, nil
	}
	out, err := aptGet(ctx, "update")
	for line := range strings.Lines(out) {
		verb, index, _ := strings.Cut(strings.TrimSpace(line), " ")
		verb, _, _ = strings.Cut(verb, ":")
		if at := strings.LastIndex(index, " ["); at >= 0 && strings.HasSuffix(index, "B]") {
			index = index[:at]
		}
		if outcome, ok := map[string]any{"Get": true, "Hit": nil, "Ign": false, "Err": false}[verb]; ok {
			indexes.Set(index, outcome)
		}
	}
	return indexes, err
}

func (apt) offered(ctx context.Context, names []string, o Options) (Versions, error) {
	argv := []string{"apt-cache", "-q", "policy"}
	if o.release() != "" {
		argv = append(argv, "-o", "APT::Default-Release="+o.release())
	}
	out, err := systool.Run(ctx, slices.Concat(argv, []string{"--"}, names)...)
	offered, name := Versions{}, ""
	for line := range strings.Lines(out) {
		const versionColumn = 5
		switch fields := strings.Fields(strings.Replace(line, "***", "", 1)); {
		case len(fields) == 1 && line[0] != ' ':
			name = strings.TrimSuffix(fields[0], ":")
		case len(fields) != 2 || fields[1] == "(none)" || !slices.Contains(names, name):
		case fields[0] == "Candidate:":
			offered[name] = []string{fields[1]}
		case offered[name] != nil && len(line) > versionColumn && line[versionColumn] != ' ' && !strings.HasSuffix(fields[1], ":"):
			offered[name] = append(offered[name], fields[0])
		}
	}
	return offered, err
}

func (o Options) aptFlags() []string {
	flags := []string{"-o", "DPkg::Options::=--force-confnew"}
	if !o.ForceNewConfig {
		flags = []string{"-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef"}
	}
	return append(flags, chosen(
		flag{o.release() != "", "--target-release=" + o.release()},
		flag{o.SkipVerify, "--allow-unauthenticated"},
		flag{o.Reinstall, "--reinstall"},
		flag{o.DownloadOnly, "--download-only"},
		flag{!o.InstallRecommends, "--no-install-recommends"},
		flag{o.OnlyUpgrade, "--only-upgrade"},
		flag{o.UpdateHolds, "--allow-change-held-packages"},
	)...)
}

func (o Options) aptUpgrade() string {
	if o.DistUpgrade {
		return "dist-upgrade"
	}
	return "upgrade"
}

func (apt) upgrades(ctx context.Context, o Options) (map[string]string, error) {
	out, err := aptGet(ctx, append(o.aptFlags(), "--just-print", o.aptUpgrade())...)
	upgrades := map[string]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "Conf" {
			upgrades[fields[1]] = strings.TrimPrefix(fields[2], "(")
		}
	}
	return upgrades, err
}

func (apt) pin(name, version string) string { return name + "=" + version }

func (apt) install(ctx context.Context, targets []string, o Options) error {
	_, err := o.aptGet(ctx, slices.Concat(o.aptFlags(), []string{"--allow-downgrades", "install", "--"}, targets)...)
	return err
}

func (a apt) upgrade(ctx context.Context, names []string, o Options) error {
	if len(names) > 0 {
		o.OnlyUpgrade = true
		return a.install(ctx, names, o)
	}
	_, err := o.aptGet(ctx, append(o.aptFlags(), o.aptUpgrade())...)
	return err
}

func (apt) remove(ctx context.Context, names []string, purge bool) error {
	_, err := aptGet(ctx, slices.Concat(chosen(flag{purge, "--purge"}), []string{"remove", "--"}, names)...)
	return err
}

func (apt) hold(ctx context.Context, name string, held bool) error {
	_, err := systool.Run(ctx, "apt-mark", map[bool]string{true: "hold", false: "unhold"}[held], "--", name)
	return err
}

func (apt) fileVersion(ctx context.Context, path string) (string, error) {
	out, err := systool.Run(ctx, "dpkg-deb", "--field", path, "Version")
	return strings.TrimSpace(out), err
}

// flag is a command-line option and whether it is wanted.
type flag struct {
	wanted bool
	text   string
}

func chosen(flags ...flag) (texts []string) {
	for _, f := range flags {
		if f.wanted {
			texts = append(texts, f.text)
		}
	}
	return texts
}
