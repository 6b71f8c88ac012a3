// Package mount manages mounted file systems, swap and fstab.
package mount

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Fact("mount.active", "Describe the mounted file systems.", func() (*value.Map, error) {
			mounts := value.NewMap()
			for _, m := range hostinfo.Mounts() {
				mounts.Set(m.Path, value.NewMap("device", fsops.Resolve(m.Device), "alt_device", m.Device, "fstype", m.Type, "opts", strings.Split(m.Options, ",")))
				if !filepath.IsAbs(m.Device) {
					mounts.At(m.Path).(*value.Map).Set("device", m.Device)
				}
			}
			return mounts, nil
		}),
		execution.Plain("mount.is_mounted", "Return whether something is mounted at a path.", func(a state.Named) (bool, error) {
			return mountedAt(a.Name) != nil, nil
		}),
		function.New("mount.mount", "Mount a file system.", mountIt),
		function.New("mount.remount", "Mount a file system again with other options.", func(ctx context.Context, env *execution.Env, a mountArgs) (bool, error) {
			if mountedAt(a.Name) != nil {
				a.Options = append(a.Options, "remount")
			}
			return mountIt(ctx, env, a)
		}),
		function.New("mount.umount", "Unmount a file system.", func(ctx context.Context, env *execution.Env, a struct {
			state.Named
			Device string `arg:"device"`
			User   string `arg:"user"`
		}) (bool, error) {
			_, err := systool.RunCommand(ctx, systool.As(a.User, "umount", "--", cmp.Or(a.Device, a.Name)))
			return err == nil, err
		}),
		execution.Plain("mount.fstab", "Return the entries of fstab.", readFstab),
		execution.Plain("mount.set_fstab", "Add or update an entry of fstab.", setFstab),
		execution.Plain("mount.rm_fstab", "Remove an entry from fstab.", removeFstab),
		function.New("mount.swaps", "Describe the swap in use.", func(ctx context.Context, env *execution.Env, _ function.NoArgs) (*value.Map, error) {
			return swaps(), nil
		}),
		function.New("mount.swapon", "Start to use a swap file or device.", func(ctx context.Context, env *execution.Env, a state.Named) (*value.Map, error) {
			if swaps().Has(a.Name) {
				return value.NewMap("stats", swaps().At(a.Name), "new", false), nil
			}
			_, err := systool.Run(ctx, "swapon", "--", a.Name)
			return value.NewMap("stats", swaps().At(a.Name), "new", true), err
		}),
	}
}

// mountedAt returns the topmost mount at a path, or nil.
func mountedAt(path string) *hostinfo.Mount {
	path = fsops.Resolve(path)
	for _, m := range slices.Backward(hostinfo.Mounts()) {
		if m.Path == path {
			return &m
		}
	}
	return nil
}

func swaps() *value.Map {
	active := value.NewMap()
	for _, row := range hostinfo.Rows("/proc/swaps") {
		if len(row) == 5 && row[0] != "Filename" {
			active.Set(strings.ReplaceAll(row[0], `\040`, " "), value.NewMap("type", row[1], "size", row[2], "used", row[3], "priority", row[4]))
		}
	}
	return active
}

type mountArgs struct {
	state.Named
	Device     string             `arg:"device"`
	MakeFolder bool               `arg:"mkmnt"`
	Type       string             `arg:"fstype" default:""`
	Options    function.CommaList `arg:"opts" default:"defaults"`
	User       string             `arg:"user"`
}

func mountIt(ctx context.Context, env *execution.Env, a mountArgs) (bool, error) {
	if a.MakeFolder && !fsops.Exists(a.Name) {
		if err := fsops.MakeDirs(a.Name, fsops.Owner{User: pyval.TextOrNone(a.User)}.With("")); err != nil {
			return false, err
		}
	}
	command, options := systool.As(a.User, "mount"), slices.Clone(a.Options)
	// mount.cifs also takes its password from the environment, which others cannot read.
	if at := slices.IndexFunc(options, func(o string) bool { return strings.HasPrefix(o, "password=") }); at >= 0 && a.Type == "cifs" {
		command.Env = append(command.Env, "PASSWD="+strings.TrimPrefix(options[at], "password="))
		options = slices.Delete(options, at, at+1)
	}
	if a.Device != "" {
		command.Argv = append(command.Argv, "-o", strings.Join(options, ","), "-t", cmp.Or(a.Type, "auto"), "--source", a.Device)
	}
	command.Argv = append(command.Argv, "--target", a.Name)
	_, err := systool.RunCommand(ctx, command)
	return err == nil, err
}
