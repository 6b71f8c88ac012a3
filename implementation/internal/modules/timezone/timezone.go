// Package timezone manages the system's time zone and hardware clock.
package timezone

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

const (
	zoneFolder = "/usr/share/zoneinfo/"
	localZone  = "/etc/localtime"
	debianFile = "/etc/timezone"
	clockFile  = "/etc/adjtime"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Fact("timezone.get_zone", "Return the time zone, such as Europe/Paris.", zone),
		function.New("timezone.get_zonecode", "Return the time zone's abbreviation.", date("+%Z")),
		function.New("timezone.get_offset", "Return the offset from UTC, such as +0100.", date("+%z")),
		execution.Fact("timezone.get_hwclock", "Return what the hardware clock keeps: UTC or localtime.", func() (string, error) {
			return map[bool]string{true: "localtime", false: "UTC"}[strings.HasSuffix(hostinfo.Text(clockFile), "LOCAL")], nil
		}),
		function.New("timezone.set_hwclock", "Have the hardware clock keep UTC or localtime.", setClock),
		function.New("timezone.set_zone", "Set the time zone.", setZone),
		execution.Plain("timezone.zone_compare", "Return whether the system has the rules of a time zone.", compare),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{state.New("timezone.system", "Keep the system's time zone.", system)}
}

func date(format string) func(context.Context, *execution.Env, function.NoArgs) (string, error) {
	return func(ctx context.Context, env *execution.Env, _ function.NoArgs) (string, error) {
		out, err := systool.Run(ctx, "date", format) // this process read the zone when it started
		return strings.TrimSpace(out), err
	}
}

func zone() (string, error) {
	link, _ := os.Readlink(localZone)
	_, name, _ := strings.Cut(link, "zoneinfo/")
	if name = cmp.Or(name, hostinfo.Text(debianFile)); name == "" && fsops.Exists(localZone) {
		return "", errors.New("Unable to get timezone")
	}
	return cmp.Or(name, "UTC"), nil
}

type zoneArg struct {
	Zone string `arg:"timezone,required"`
}

func (a zoneArg) check() error {
	if !filepath.IsLocal(a.Zone) || !fsops.IsFile(zoneFolder+a.Zone) {
		return function.BadArguments(`Can't find a local timezone "%s"`, a.Zone)
	}
	return nil
}

func compare(a zoneArg) (bool, error) {
	if err := a.check(); err != nil || !fsops.IsFile(localZone) {
		return false, err
	}
	return fsops.Holds(fsops.Resolve(localZone), fsops.File(zoneFolder+a.Zone))
}

func setZone(ctx context.Context, env *execution.Env, a zoneArg) (bool, error) {
	if err := a.check(); err != nil {
		return false, err
	}
	if systool.UnderSystemd() {
		_, _ = systool.Run(ctx, "timedatectl", "set-timezone", "--", a.Zone) // only to tell the services; the link decides
	}
	err := fsops.Symlink(zoneFolder+a.Zone, localZone)
	if err == nil && env.Grains().At("os_family") == "Debian" {
		err = fsops.WriteText(debianFile, a.Zone+"\n")
	}
	return err == nil, err
}

func setClock(ctx context.Context, env *execution.Env, a struct {
	Clock string `arg:"clock,required"`
}) (bool, error) {
	mode, known := map[string]string{"utc": "UTC", "localtime": "LOCAL"}[strings.ToLower(a.Clock)]
	if !known {
		return false, function.BadArguments("Only 'UTC' and 'localtime' are allowed")
	}
	if systool.UnderSystemd() {
		_, err := systool.Run(ctx, "timedatectl", "set-local-rtc", strconv.FormatBool(mode == "LOCAL"))
		return err == nil, err
	}
	lines := textedit.BareLines(hostinfo.Text(clockFile))
	if len(lines) < 2 {
		lines = []string{"0.0 0 0", "0"}
	}
	return true, fsops.WriteText(clockFile, lines[0]+"\n"+lines[1]+"\n"+mode+"\n")
}

func system(ctx context.Context, call *state.Call, a struct {
	state.Named
	UTC bool `arg:"utc" default:"true"` // as in Salt, False leaves the clock alone
}) (result state.Result, err error) {
	same, err := statecall.Ask[bool](ctx, call, "timezone.zone_compare", function.Positional(a.Name))
	if err != nil {
		return state.Failed("Unable to compare desired timezone '%s' to system timezone: %v", a.Name, err), nil
	}
	clock, err := statecall.Ask[string](ctx, call, "timezone.get_hwclock", function.Args{})
	wrongClock := a.UTC && clock == "localtime"
	if err != nil || same && !wrongClock {
		return state.Done("Timezone %s already set%s", a.Name, map[bool]string{true: ", UTC already set to " + a.Name}[a.UTC]), err
	}
	var comments []string
	for _, step := range []struct {
		due                                 bool
		function, argument, would, did, key string
		change                              any
	}{
		{!same, "timezone.set_zone", a.Name, "Timezone " + a.Name + " needs to be set", "Set timezone " + a.Name, "timezone", a.Name},
		{wrongClock, "timezone.set_hwclock", "UTC", "UTC needs to be set to True", "Set UTC to True", "utc", true},
	} {
		if step.due && call.Test {
			result.Outcome, comments = state.WouldChange, append(comments, step.would)
		} else if step.due {
			if err := statecall.Do(ctx, call, step.function, function.Positional(step.argument)); err != nil {
				return result, err
			}
			result, comments = result.With(step.key, step.change), append(comments, step.did)
		}
	}
	result.Comment = strings.Join(comments, ", ")
	return result, nil
}
