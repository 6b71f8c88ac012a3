package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

func decodeState(ctx context.Context, call *state.Call, a struct {
	target
	Data     string `arg:"encoded_data"`
	Pillar   string `arg:"contents_pillar"`
	Encoding string `arg:"encoding_type" default:"base64"`
	Checksum string `arg:"checksum" default:"md5"`
}) (state.Result, error) {
	path, err := a.absolute()
	if err != nil || (a.Data == "") == (a.Pillar == "") || a.Encoding != "base64" {
		return state.Failed("Specify either the 'encoded_data' or 'contents_pillar' argument, in base64."), err
	}
	if a.Pillar != "" {
		found, err := lookUp(ctx, call, "Pillar", a.Pillar, ":")
		if a.Data = textOf(found); err != nil {
			return state.Result{}, err
		}
	}
	raw, invalid := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.Data), ""))
	sum, err := digest.Hex(a.Checksum, raw)
	old, _ := fileclient.HashFile(path, a.Checksum)
	change := value.NewMap("old", pyval.TextOrNone(old), "new", sum)
	switch err = cmp.Or(invalid, err); {
	case err != nil || old == sum:
		return state.Done("File is in the correct state."), err
	case call.Test && old == "":
		return state.Pending("File is set to be updated."), nil
	case call.Test:
		return state.Pending("File is set to be updated.").WithAll(change), nil
	}
	return statecall.Change(ctx, call, "hashutil.base64_decodefile", function.Positional(a.Data, path), state.Done("File was updated.").WithAll(change))
}

func nodeState(ctx context.Context, call *state.Call, a struct {
	target
	Kind  string `arg:"ntype,required"`
	Major int    `arg:"major" default:"0"`
	Minor int    `arg:"minor" default:"0"`
	fsops.Owner
	Mode fsops.Mode `arg:"mode" default:"0600"`
}) (state.Result, error) {
	kind, known := map[string]struct {
		title string
		bits  uint32
	}{"c": {"Character device", unix.S_IFCHR}, "b": {"Block device", unix.S_IFBLK}, "p": {"Fifo pipe", unix.S_IFIFO}}[a.Kind]
	path, err := a.absolute()
	if err = cmp.Or(err, checkOwner(call, a.Owner)); err != nil || !known {
		return state.Failed("Node type unavailable: '%s'. Available node types are character ('c'), block ('b'), and pipe ('p')", a.Kind), err
	}
	device := unix.Mkdev(uint32(a.Major), uint32(a.Minor))
	var stat unix.Stat_t
	switch missing := unix.Lstat(path, &stat) != nil; {
	case missing && call.Test:
		return state.Pending("%s %s is set to be created", kind.title, path), nil
	case missing:
		if err := unix.Mknod(path, kind.bits|0o600, int(device)); err != nil {
			return state.Result{}, fmt.Errorf("%s: %w", path, err)
		}
		_, err := setPerms(ctx, call, path, a.With(a.Mode), false)
		return state.Result{}.With("new", fmt.Sprintf("%s %s created.", kind.title, path)), err
	case stat.Mode&unix.S_IFMT != kind.bits || a.Kind != "p" && stat.Rdev != device:
		return state.Failed("%s exists and is not that %s. Refusing to continue", path, strings.ToLower(kind.title)), nil
	}
	result, err := wanted{writeArgs: writeArgs{Owner: a.Owner, Mode: a.Mode}, path: path}.ensurePermissions(ctx, call)
	if !result.Changed() {
		result.Comment = fmt.Sprintf("%s %s is in the correct state", kind.title, path)
	}
	return result, err
}

func cached(ctx context.Context, call *state.Call, a struct {
	state.Named
	filesource.Options
}) (state.Result, error) {
	source, err := filesource.Choose(ctx, call.Files(), call.FileEnv, a.Name, a.Options)
	local, invalid := call.Files().CachePath(a.Name, call.FileEnv)
	if err = cmp.Or(err, invalid); err != nil || call.Test {
		return state.Pending("File will be cached: %s", source), err
	}
	before, _ := fileclient.HashFile(local, "sha256")
	if local, err = source.Fetch(ctx, ""); err != nil {
		return state.Result{}, err
	}
	after, err := fileclient.HashFile(local, "sha256")
	if before == after {
		return state.Done("File is already cached to %s", local), err
	}
	return state.Done("File is cached to %s", local).With("hash", value.NewMap("old", pyval.TextOrNone(before), "new", after)), err
}

func notCached(_ context.Context, call *state.Call, a state.Named) (state.Result, error) {
	local, err := call.Files().CachePath(a.Name, call.FileEnv)
	switch {
	case err != nil || !fsops.Within(local, call.Config().CacheDir):
		return state.Done("%s is a local path, no action taken", a.Name), err
	case !fsops.Exists(local):
		return state.Done("%s is not cached", a.Name), nil
	case call.Test:
		return state.Pending("%s would be deleted", local), nil
	}
	return state.Done("%s was deleted", local).With("deleted", true), os.Remove(local)
}
