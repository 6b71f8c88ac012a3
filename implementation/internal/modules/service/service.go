// Package service controls systemd's units.
package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the service.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		withSystemd("service.start", "Start a service.", action("start")),
		withSystemd("service.stop", "Stop a service.", action("stop")),
		withSystemd("service.restart", "Restart a service.", action("restart")),
		withSystemd("service.reload", "Have a service reload its configuration.", action("reload")),
		withSystemd("service.force_reload", "Reload a service, or restart it if it cannot reload.", action("force-reload")),
		withSystemd("service.enable", "Have a service start at boot.", action("enable")),
		withSystemd("service.disable", "Keep a service from starting at boot.", action("disable")),
		withSystemd("service.mask", "Make it impossible to start a service.", masking("mask")),
		withSystemd("service.unmask", "Undo service.mask.", masking("unmask")),
		withSystemd("service.status", "Report whether a service, or each that matches a glob, is running.", status),
		withSystemd("service.enabled", "Report whether a service starts at boot.", enabled),
		withSystemd("service.disabled", "Report whether a service does not start at boot.", not(enabled)),
		withSystemd("service.available", "Report whether a service exists.", available),
		withSystemd("service.missing", "Report whether a service does not exist.", not(available)),
		withSystemd("service.masked", "Report whether a service is masked.", masked),
		withSystemd("service.get_all", "List the services.", listing("list-unit-files")),
		withSystemd("service.get_enabled", "List the services that start at boot.", listing("list-unit-files", "--state=enabled")),
		withSystemd("service.get_disabled", "List the services that could start at boot and do not.",
			listing("list-unit-files", "--state=disabled")),
		withSystemd("service.get_running", "List the running services.", listing("list-units", "--plain", "--state=running")),
		withSystemd("service.systemctl_reload", "Have systemd read its unit files again.",
			func(ctx context.Context, _ function.NoArgs) (bool, error) { return true, reloadUnits(ctx) }),
		withSystemd("service.offline", "Report whether systemd is installed but not running, as in a chroot.",
			func(ctx context.Context, _ function.NoArgs) (bool, error) { return offline(ctx), nil }),
	}
}

func withSystemd[A, R any](name, doc string, fn func(context.Context, A) (R, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, _ *execution.Env, a A) (answer R, err error) {
		if subprocess.Which("systemctl") == "" {
			return answer, errors.New("service is not available: it needs systemd, and there is no systemctl")
		}
		return fn(ctx, a)
	})
}

type unitArgs struct {
	Name string `arg:"name,required"`
}

func (a unitArgs) unit() string {
	suffixes := []string{".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice"}
	if slices.Contains(suffixes, filepath.Ext(a.Name)) {
		return a.Name
	}
	return a.Name + ".service"
}

func offline(ctx context.Context) bool {
	if systool.UnderSystemd() {
		return false
	}
	out, _ := systool.Run(ctx, "systemctl", "is-system-running") // fails for every state but "running"
	return strings.TrimSpace(out) == "offline"
}

func reloadUnits(ctx context.Context) error {
	_, err := systool.Run(ctx, "systemctl", "daemon-reload")
	return err
}

// load has systemd read a unit file that is new or has changed, and reports whether the unit exists.
func (a unitArgs) load(ctx context.Context) (bool, error) {
	if offline(ctx) {
		state, _ := systool.Run(ctx, "systemctl", "is-enabled", "--", a.unit()) // fails for "disabled" too
		return state != "" && !strings.HasPrefix(state, "not-found"), nil
	}
	show := func() (string, error) {
		return systool.Run(ctx, "systemctl", "show", "--property=LoadState,NeedDaemonReload", "--", a.unit())
	}
	const notFound = "LoadState=not-found"
	properties, err := show()
	_, unwritten := os.Stat("/etc/systemd/system/" + a.unit())
	if strings.Contains(properties, "NeedDaemonReload=yes") || strings.Contains(properties, notFound) && unwritten == nil {
		if err = reloadUnits(ctx); err == nil {
			properties, err = show()
		}
	}
	return err == nil && !strings.Contains(properties, notFound), err
}

func available(ctx context.Context, a unitArgs) (bool, error) { return a.load(ctx) }

func enabled(ctx context.Context, a unitArgs) (bool, error) {
	state, err := systool.Run(ctx, "systemctl", "is-enabled", "--", a.unit())
	if err == nil && strings.TrimSpace(state) == "alias" { // which succeeds whatever becomes of the unit behind it
		behind, failed := systool.Run(ctx, "systemctl", "show", "--property=Id", "--value", "--", a.unit())
		if behind = strings.TrimSpace(behind); failed != nil || behind == "" {
			behind = linkedUnit(a.unit()) // without a running systemd
		}
		return systool.Succeeds(ctx, "systemctl", "is-enabled", "--", behind)
	}
	if systool.Exited(err) {
		return false, nil
	}
	return err == nil, err
}

// linkedUnit follows the link that makes an alias.
func linkedUnit(alias string) string {
	for _, folder := range []string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"} {
		if target, err := filepath.EvalSymlinks(filepath.Join(folder, "systemd/system", alias)); err == nil {
			return filepath.Base(target)
		}
	}
	return alias
}

func not(test func(context.Context, unitArgs) (bool, error)) func(context.Context, unitArgs) (bool, error) {
	return func(ctx context.Context, a unitArgs) (bool, error) {
		answer, err := test(ctx, a)
		return !answer, err
	}
}

func status(ctx context.Context, a struct {
	unitArgs
	Signature string `arg:"sig"` // Salt ignores it under systemd too
}) (any, error) {
	isActive := func(a unitArgs) (bool, error) { return systool.Succeeds(ctx, "systemctl", "is-active", "--", a.unit()) }
	if !pyval.HasGlob(a.Name) {
		return isActive(a.unitArgs)
	}
	names, err := listing("list-unit-files")(ctx, function.NoArgs{})
	answers := value.NewMap()
	for _, name := range names {
		if err == nil && pyval.Fnmatch(name, a.Name) {
			var active bool
			active, err = isActive(unitArgs{name})
			answers.Set(name, active)
		}
	}
	return answers, err
}

type actionArgs struct {
	unitArgs
	NoBlock       bool `arg:"no_block"`
	Unmask        bool `arg:"unmask"`
	UnmaskRuntime bool `arg:"unmask_runtime"`
}

func action(verb string) func(context.Context, actionArgs) (bool, error) {
	return func(ctx context.Context, a actionArgs) (bool, error) {
		_, err := a.load(ctx)
		if err == nil && a.Unmask {
			_, err = masking("unmask")(ctx, maskArgs{unitArgs: a.unitArgs})
		}
		if err == nil && a.UnmaskRuntime {
			_, err = masking("unmask")(ctx, maskArgs{unitArgs: a.unitArgs, Runtime: true})
		}
		argv := []string{"systemctl", verb}
		if a.NoBlock {
			argv = append(argv, "--no-block")
		}
		if err == nil {
			_, err = systool.Run(ctx, systool.InOwnScope(append(argv, "--", a.unit())...)...)
		}
		return err == nil, err
	}
}

type maskArgs struct {
	unitArgs
	Runtime bool `arg:"runtime"`
}

func masking(verb string) func(context.Context, maskArgs) (bool, error) {
	return func(ctx context.Context, a maskArgs) (bool, error) {
		argv := []string{"systemctl", verb}
		if a.Runtime {
			argv = append(argv, "--runtime")
		}
		_, err := systool.Run(ctx, append(argv, "--", a.unit())...)
		return err == nil, err
	}
}

func masked(_ context.Context, a maskArgs) (bool, error) {
	root := map[bool]string{true: "/run", false: "/etc"}[a.Runtime]
	target, _ := os.Readlink(root + "/systemd/system/" + a.unit()) // anything but that link is no mask
	return target == os.DevNull, nil
}

func listing(args ...string) func(context.Context, function.NoArgs) ([]string, error) {
	return func(ctx context.Context, _ function.NoArgs) ([]string, error) {
		out, err := systool.Run(ctx, append([]string{"systemctl", "--full", "--no-legend", "--no-pager"}, args...)...)
		names := []string{}
		for line := range strings.Lines(out) {
			if fields := strings.Fields(line); len(fields) > 0 {
				names = append(names, strings.TrimSuffix(fields[0], ".service"))
			}
		}
		slices.Sort(names)
		return slices.Compact(names), err
	}
}
