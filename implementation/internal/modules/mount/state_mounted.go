package mount

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type mountedArgs struct {
	state.Named
	Device     string             `arg:"device,required"`
	Type       string             `arg:"fstype,required"`
	MakeFolder bool               `arg:"mkmnt"`
	Options    function.CommaList `arg:"opts" default:"defaults"`
	Dump       string             `arg:"dump" default:"0"`
	Pass       string             `arg:"pass_num" default:"0"`
	configArg
	Persist         bool               `arg:"persist" default:"true"`
	Mount           bool               `arg:"mount" default:"true"`
	User            string             `arg:"user"`
	MatchOn         []string           `arg:"match_on" default:"auto"`
	DevicePatterns  []string           `arg:"device_name_regex"`
	Invisible       []string           `arg:"extra_mount_invisible_options"`
	InvisibleKeys   []string           `arg:"extra_mount_invisible_keys"`
	IgnoredKeys     *value.Map         `arg:"extra_mount_ignore_fs_keys"`
	Translations    *value.Map         `arg:"extra_mount_translate_options"`
	Hidden          function.CommaList `arg:"hidden_opts"`
	CopyBindOptions bool               `arg:"bind_mount_copy_active_opts" default:"true"` // the kernel does that; fstab gets only what is given
}

// invisible are the options, and the keys of options, that the kernel does not list for a mount.
const invisible = "_netdev actimeo bg comment defaults delay_connect direct-io-mode intr loop nointr nobootwait nofail password " +
	"reconnect retry soft auto noauto user users nouser exec suid dev async bind rbind nonempty transform_symlinks port " +
	"backup-volfile-servers credentials secretfile remount"

// deviceFile resolves UUID=, LABEL= and links.
func deviceFile(ctx context.Context, device string) string {
	if tag, name, tagged := strings.Cut(device, "="); tagged && !filepath.IsAbs(device) {
		if found, err := systool.Run(ctx, "findfs", strings.ToUpper(tag)+"="+strings.Trim(name, `"`)); err == nil {
			device = strings.TrimSpace(found)
		}
	}
	if _, behindFuse, ok := strings.Cut(device, "#"); ok {
		return behindFuse
	} else if filepath.IsAbs(device) {
		return fsops.Resolve(device)
	}
	return device
}

// asListed spells an option as the kernel would.
func (a mountedArgs) asListed(option string) string {
	if translated, ok := a.Translations.At(option).(string); ok {
		return translated
	}
	switch key, setting, _ := strings.Cut(option, "="); key {
	case "tcp", "udp":
		return "proto=" + key
	case "size":
		if size, err := units.RAMInBytes(setting); err == nil {
			return fmt.Sprintf("size=%dk", size>>10)
		}
	case "mode":
		return "mode=" + strings.TrimLeft(setting, "0")
	case "uid", "gid":
		if id, ok := map[string]func(any) (int, bool){"uid": fsops.UID, "gid": fsops.GID}[key](setting); ok {
			return fmt.Sprint(key, "=", id)
		}
	}
	return option
}

// missingOptions lists the wanted options that the mount lacks, and those of the last run that are no longer wanted.
func (a mountedArgs) missingOptions(active *hostinfo.Mount, earlier []string) (missing []string) {
	ignored := slices.Concat(strings.Fields(invisible), a.Invisible, a.InvisibleKeys, a.Hidden)
	listed := []string{"uid=0", "gid=0", "mode=1777"} // tmpfs leaves out its defaults
	for option := range strings.SplitSeq(active.Options, ",") {
		listed = append(listed, a.asListed(option))
	}
	for _, option := range a.Options {
		key, _, _ := strings.Cut(option, "=")
		hidden := slices.Contains(ignored, key) || slices.Contains(ignored, option) || strings.HasPrefix(key, "x-") ||
			strings.HasSuffix(option, "%") || pyval.Contains(pyval.AsList(a.IgnoredKeys.At(a.Type)), key) || a.Type == "ramfs"
		if !hidden && !slices.Contains(listed, a.asListed(option)) {
			missing = append(missing, a.asListed(option))
		}
	}
	if missing == nil {
		missing = slices.DeleteFunc(earlier, func(option string) bool {
			return slices.Contains(a.Options, option) || slices.Contains(ignored, option)
		})
	}
	return slices.Sorted(slices.Values(missing))
}

func (a mountedArgs) hasDevice(ctx context.Context, active *hostinfo.Mount) bool {
	if slices.Contains(a.Options, "bind") || slices.Contains(a.Options, "rbind") {
		source, _ := os.Stat(a.Device)
		place, _ := os.Stat(a.Name)
		return source != nil && place != nil && os.SameFile(source, place)
	}
	wanted, has := deviceFile(ctx, a.Device), deviceFile(ctx, active.Device)
	image := hostinfo.Text("/sys/block/" + filepath.Base(has) + "/loop/backing_file")
	return strings.TrimRight(wanted, "/") == strings.TrimRight(has, "/") || wanted == image || slices.ContainsFunc(a.DevicePatterns, func(text string) bool {
		pattern, err := pyval.Regexp(text, 0)
		return err == nil && (pattern.Matches(has) || pattern.Matches(active.Device))
	})
}

func mounted(ctx context.Context, call *state.Call, a mountedArgs) (state.Result, error) {
	a.Name = cmp.Or(strings.TrimRight(a.Name, "/"), "/")
	result, err := a.ensureMount(ctx, call)
	if err != nil || result.Outcome != state.Success || !a.Persist {
		return result, err
	}
	outcome, err := statecall.Ask[string](ctx, call, "mount.set_fstab",
		function.KeywordsOf(fstabArgs{a.Name, a.Device, a.Type, a.Options, a.Dump, a.Pass, a.configArg, call.Test, a.MatchOn, false}))
	switch {
	case err != nil:
	case outcome == "present":
		result.Comment += ". Entry already exists in the fstab."
	case call.Test && outcome == "new":
		return state.Pending("%s. %s %sneeds to be written to the fstab in order to be made persistent.",
			result.Comment, a.Name, map[bool]string{true: "is mounted, but "}[a.Mount]), nil
	case call.Test:
		return state.Pending("%s. The %s fstab entry must be updated.", result.Comment, a.Name), nil
	}
	return noteFstab(result, outcome), err
}

func (a mountedArgs) ensureMount(ctx context.Context, call *state.Call) (result state.Result, err error) {
	active, exists := mountedAt(a.Name), fsops.Exists(a.Name)
	args := function.KeywordsOf(mountArgs{a.Named, a.Device, a.MakeFolder, a.Type, a.Options, a.User})
	// The options of the last run are kept, so that taking one away is noticed. They may hold a password.
	memory := filepath.Join(call.Config().CacheDir, "mounts", url.PathEscape(a.Name))
	defer func() {
		if err == nil && result.Outcome == state.Success && !call.Test && a.Mount {
			kept := slices.DeleteFunc(slices.Clone(a.Options), func(option string) bool { return strings.HasPrefix(option, "pass") })
			err = cmp.Or(os.MkdirAll(filepath.Dir(memory), 0o700), atomicfile.Write(memory, []byte(strings.Join(kept, "\n")), 0o600))
		}
	}()
	switch {
	case !a.Mount && (exists || !a.MakeFolder):
		return state.Done("%s not mounted", a.Name), nil
	case !a.Mount && call.Test:
		return state.Pending("%s would be created, but not mounted", a.Name), nil
	case !a.Mount:
		return statecall.Change(ctx, call, "file.mkdir", function.Positional(a.Name, pyval.TextOrNone(a.User)), state.Done("%s was created, not mounted", a.Name))
	case active != nil && a.hasDevice(ctx, active):
		return a.ensureOptions(ctx, call, args, a.missingOptions(active, strings.Fields(hostinfo.Text(memory))))
	case active != nil && call.Test:
		return state.Pending("An umount would have been forced because devices do not match.  Watched: %s", a.Device), nil
	case active != nil:
		if err := statecall.Do(ctx, call, "mount.umount", function.Positional(a.Name, nil, a.User)); err != nil {
			return result, err
		}
		result = result.With("umount", fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s", a.Device, active.Device))
	case call.Test && (exists || a.MakeFolder):
		return state.Pending("%s would be %smounted", a.Name, map[bool]string{false: "created and "}[exists]), nil
	case call.Test:
		return state.Pending("%s does not exist and would not be created", a.Name), nil
	case !exists && !a.MakeFolder:
		return state.Failed("Mount directory is not present"), nil
	}
	if err := statecall.Do(ctx, call, "mount.mount", args); err != nil {
		return result, err
	}
	result.Comment = "Target was successfully mounted"
	return result.With("mount", true), nil
}

func (a mountedArgs) ensureOptions(ctx context.Context, call *state.Call, args function.Args, missing []string) (state.Result, error) {
	result, reason := state.Done("Target was already mounted"), "because options ("+strings.Join(missing, ",")+") changed"
	switch {
	case len(missing) == 0:
		return result, nil
	case call.Test:
		return state.Pending("Remount would be forced %s", reason), nil
	case !strings.HasPrefix(a.Type, "nfs") && !strings.HasPrefix(a.Type, "fuse") && a.Type != "cvfs":
		return statecall.Change(ctx, call, "mount.remount", args, result.With("umount", "Forced remount "+reason))
	}
	if err := statecall.Do(ctx, call, "mount.umount", function.Positional(a.Name, nil, a.User)); err != nil {
		return state.Result{}, err
	}
	return result.With("umount", "Forced unmount and mount "+reason), statecall.Do(ctx, call, "mount.mount", args)
}
