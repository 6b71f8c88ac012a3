package mount

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("mount.mounted", "Keep a file system mounted, and in fstab.", mounted),
		state.New("mount.unmounted", "Keep a file system unmounted, and with persist out of fstab.", unmounted),
		state.New("mount.swap", "Keep swap in use, and in fstab.", swap),
		state.New("mount.fstab_present", "Keep an entry in fstab.", fstabPresent),
		state.New("mount.fstab_absent", "Remove an entry from fstab.", fstabAbsent),
		state.New("mount.mod_watch", "Mount a file system again because a watched state changed.", func(ctx context.Context, call *state.Call, a struct {
			mountArgs
			WatchedAs string `arg:"sfun"`
			state.Extra
		}) (state.Result, error) {
			if a.WatchedAs != "mounted" {
				return state.Done("Watch not supported in %s at this time", a.WatchedAs), nil
			} else if call.Test {
				return state.Pending("%s would be remounted", a.Name), nil
			}
			return statecall.Change(ctx, call, "mount.remount", function.KeywordsOf(a.mountArgs), state.Done("%s remounted", a.Name))
		}),
	}
}

// noteFstab adds to a result what mount.set_fstab did.
func noteFstab(result state.Result, outcome string) state.Result {
	switch outcome {
	case "new":
		result.Comment += ". Added new entry to the fstab."
		return result.With("persist", "new")
	case "change":
		result.Comment += ". Updated the entry in the fstab."
		return result.With("persist", "update")
	}
	return result
}

func unmounted(ctx context.Context, call *state.Call, a struct {
	state.Named
	Device string `arg:"device"`
	configArg
	Persist     bool   `arg:"persist"`
	User        string `arg:"user"`
	state.Extra        // those of mount.mounted
}) (result state.Result, err error) {
	result = state.Done("Target was already unmounted")
	if mountedAt(a.Name) != nil && call.Test {
		return state.Pending("Mount point %s is mounted but should not be", a.Name), nil
	} else if mountedAt(a.Name) != nil {
		result, err = statecall.Change(ctx, call, "mount.umount", function.Positional(a.Name, nil, a.User), state.Done("Target was successfully unmounted").With("umount", true))
	}
	if err != nil || !a.Persist {
		return result, err
	}
	table, err := statecall.Ask[*value.Map](ctx, call, "mount.fstab", function.Positional(a.File))
	switch listed, _ := table.At(escape(a.Name)).(*value.Map); {
	case listed == nil:
		result.Comment += ". fstab entry not found"
	case a.Device != "" && listed.At("device") != escape(a.Device):
		result.Comment += ". fstab entry for device " + a.Device + " not found"
	case call.Test:
		return state.Pending("Mount point %s is unmounted but needs to be purged from %s to be made persistent", a.Name, a.File), nil
	default:
		if err = statecall.Do(ctx, call, "mount.rm_fstab", function.Positional(a.Name, a.Device, a.File)); err == nil {
			result.Comment += ". Removed target from fstab"
			result = result.With("persist", "purged")
		}
	}
	return result, err
}

func swap(ctx context.Context, call *state.Call, a struct {
	state.Named
	Persist bool `arg:"persist" default:"true"`
	configArg
}) (result state.Result, err error) {
	device := fsops.Resolve(a.Name)
	active, err := statecall.Ask[*value.Map](ctx, call, "mount.swaps", function.Args{})
	switch {
	case err != nil || active.Has(device):
		result = state.Done("Swap %s already active", a.Name)
	case call.Test:
		return state.Pending("Swap %s is set to be activated", a.Name), nil
	default:
		active, err = statecall.Ask[*value.Map](ctx, call, "mount.swapon", function.Positional(device))
		stats, _ := active.At("stats").(*value.Map)
		result = state.Done("Swap %s activated", a.Name).WithAll(stats)
	}
	if err != nil || !a.Persist {
		return result, err
	}
	outcome, err := statecall.Ask[string](ctx, call, "mount.set_fstab", function.Positional("none", a.Name, "swap", "defaults", 0, 0, a.File, call.Test))
	if call.Test && outcome != "present" {
		return state.Pending("Swap %s is set to be added to the fstab and to be activated", a.Name), err
	}
	return noteFstab(result, outcome), err
}

type placeArgs struct {
	state.Named
	Place string `arg:"fs_file,required"`
	By    string `arg:"mount_by"`
	configArg
}

// names returns the mount point, and the device as mount_by has it named.
func (a placeArgs) names(ctx context.Context) (place, device string, err error) {
	place, device = cmp.Or(strings.TrimRight(a.Place, "/"), "/"), a.Name
	tag := strings.ToUpper(a.By)
	if tag == "" || strings.HasPrefix(device, tag+"=") {
		return place, device, nil
	}
	if device = deviceFile(ctx, device); tag == "DEVICE" {
		return place, device, nil
	}
	out, _ := systool.Run(ctx, "blkid", "--output", "value", "--match-tag", tag, "--", device)
	if out = strings.TrimSpace(out); out == "" {
		err = fmt.Errorf("Device %s cannot be converted to %s", a.Name, a.By)
	}
	return place, tag + "=" + out, err
}

func fstabPresent(ctx context.Context, call *state.Call, a struct {
	placeArgs
	Type      string             `arg:"fs_vfstype,required"`
	Options   function.CommaList `arg:"fs_mntops" default:"defaults"`
	Dump      string             `arg:"fs_freq" default:"0"`
	Pass      string             `arg:"fs_passno" default:"0"`
	Mount     bool               `arg:"mount" default:"true"`
	MatchOn   []string           `arg:"match_on" default:"auto"`
	NotChange bool               `arg:"not_change"`
	ForAIX    bool               `arg:"fs_mount" default:"true"`
}) (state.Result, error) {
	place, device, err := a.names(ctx)
	if err != nil {
		return state.Result{}, err
	}
	outcome, err := statecall.Ask[string](ctx, call, "mount.set_fstab",
		function.KeywordsOf(fstabArgs{place, device, a.Type, a.Options, a.Dump, a.Pass, a.configArg, call.Test, a.MatchOn, a.NotChange}))
	switch {
	case err != nil || outcome == "present":
		return state.Done("%s entry %s already in %s.", place, map[bool]string{true: "is", false: "was"}[call.Test], a.File), err
	case call.Test && outcome == "new" && a.Mount:
		return state.Pending("%s entry will be written in %s.\nWill mount %s on %[1]s", place, a.File, a.Name), nil
	case call.Test:
		return state.Pending("%s entry will be %s in %s.", place, map[string]string{"new": "written", "change": "updated"}[outcome], a.File), nil
	}
	result := state.Done("%s entry %s in %s.", place, map[string]string{"new": "added", "change": "updated"}[outcome], a.File).With("persist", outcome)
	if outcome == "new" && a.Mount {
		result.Comment += fmt.Sprintf("\nMounted %s on %s", a.Name, place)
		err = statecall.Do(ctx, call, "mount.mount", function.Positional(place, device, false, a.Type, a.Options))
	}
	return result, err
}

func fstabAbsent(ctx context.Context, call *state.Call, a placeArgs) (state.Result, error) {
	place, device, unnamed := a.names(ctx)
	table, err := statecall.Ask[*value.Map](ctx, call, "mount.fstab", function.Positional(a.File))
	switch listed, _ := table.At(escape(place)).(*value.Map); {
	case err != nil || unnamed != nil || listed.At("device") != escape(device):
		return state.Done("%s entry is already missing in %s.", place, a.File), cmp.Or(err, unnamed)
	case call.Test:
		return state.Pending("%s entry will be removed from %s.", place, a.File), nil
	}
	return statecall.Change(ctx, call, "mount.rm_fstab", function.Positional(place, device, a.File), state.Done("%s entry removed from %s.", place, a.File).With("persist", "removed"))
}
