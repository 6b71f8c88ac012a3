package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type pathStateArgs struct {
	target
	state.Extra
}

func absent(ctx context.Context, call *state.Call, a pathStateArgs) (state.Result, error) {
	path, err := a.absolute()
	if err != nil {
		return state.Result{}, err
	}
	title, kind := "File", "file"
	if fsops.IsDir(path) && !fsops.IsLink(path) {
		title, kind = "Directory", "directory"
	}
	switch {
	case filepath.Clean(path) == "/":
		return state.Failed(`Refusing to make "/" absent`), nil
	case !fsops.Occupied(path):
		return state.Done("File %s is not present", path), nil
	case call.Test:
		return state.Pending("%s %s is set for removal", title, path).With("removed", path), nil
	}
	if err := removePath(ctx, call, path); err != nil {
		return state.Result{}, err
	}
	return state.Done("Removed %s %s", kind, path).With("removed", path), nil
}

func exists(_ context.Context, _ *state.Call, a pathStateArgs) (state.Result, error) {
	if !fsops.Exists(string(a.Name)) {
		return state.Failed("Specified path %s does not exist", a.Name), nil
	}
	return state.Done("Path %s exists", a.Name), nil
}

func missing(_ context.Context, _ *state.Call, a pathStateArgs) (state.Result, error) {
	if fsops.Exists(string(a.Name)) {
		return state.Failed("Specified path %s exists", a.Name), nil
	}
	return state.Done("Path %s is missing", a.Name), nil
}

type touchArgs struct {
	target
	Atime    any  `arg:"atime"`
	Mtime    any  `arg:"mtime"`
	MakeDirs bool `arg:"makedirs"`
}

func touchState(ctx context.Context, call *state.Call, a touchArgs) (state.Result, error) {
	path, err := a.absolute()
	if err != nil {
		return state.Result{}, err
	}
	result := state.Done("Created empty file %s", path).With("new", path)
	switch {
	case call.Test && !fsops.Exists(path):
		return state.Pending("File %s is set to be created", path).With("new", path), nil
	case call.Test && a.Atime == nil && a.Mtime == nil:
		return state.Done("File %s exists and has the correct times", path).With("new", path), nil
	case call.Test:
		return state.Pending("Times set to be updated on file %s", path).With("touched", path), nil
	case fsops.IsDir(path):
		result = state.Done("Updated times on directory %s", path).With("touched", path)
	case fsops.Exists(path):
		result = state.Done("Updated times on file %s", path).With("touched", path)
	case !a.MakeDirs && !fsops.IsDir(filepath.Dir(path)):
		return state.Failed("Directory not present to touch file %s", path), nil
	}
	if err = fsops.MakeDirs(filepath.Dir(path), fsops.Perms{}); err == nil {
		_, err = call.Call(ctx, "file.touch", function.Positional(path, a.Atime, a.Mtime))
	}
	if err != nil {
		return state.Result{}, err
	}
	return result, nil
}

type transferStateArgs struct {
	target
	Source   fsops.Path `arg:"source,required"`
	Force    bool       `arg:"force"`
	MakeDirs bool       `arg:"makedirs"`
	state.Extra
}

// prepare makes the destination's directory. It answers for the state when there is no more to do.
func (a transferStateArgs) prepare(call *state.Call, path, verb string, dirPerms fsops.Perms) (result state.Result, finished bool) {
	switch dir := filepath.Dir(path); {
	case fsops.Occupied(path) && !a.Force:
		return state.Done(`The target file "%s" exists and will not be overwritten`, path), true
	case call.Test:
		return state.Pending(`File "%s" is set to be %s to "%s"`, a.Source, verb, path), true
	case !a.MakeDirs && !fsops.IsDir(dir):
		return state.Failed("The target directory %s is not present", dir), true
	default:
		err := fsops.MakeDirs(dir, dirPerms)
		return state.Settle(result, err), err != nil
	}
}

// makeWay removes a destination that a rename from source could not replace.
func makeWay(ctx context.Context, call *state.Call, source, destination string) error {
	from, to := fsops.Resolve(source), filepath.Join(fsops.Resolve(filepath.Dir(destination)), filepath.Base(destination))
	if fsops.Within(from, to) {
		return fmt.Errorf("replacing %s would destroy the source", destination)
	}
	if fsops.IsDir(source) || fsops.IsDir(destination) {
		return removePath(ctx, call, destination)
	}
	return nil
}

func moveOver(ctx context.Context, call *state.Call, source, destination string) error {
	if err := makeWay(ctx, call, source, destination); err != nil {
		return err
	}
	return fsops.Move(source, destination)
}

func renameState(ctx context.Context, call *state.Call, a transferStateArgs) (state.Result, error) {
	path, err := a.absolute()
	if err != nil {
		return state.Result{}, err
	}
	if !fsops.Occupied(string(a.Source)) {
		return state.Done(`Source file "%s" has already been moved out of place`, a.Source), nil
	}
	if result, finished := a.prepare(call, path, "moved", fsops.Perms{}); finished {
		return result, nil
	}
	if err := moveOver(ctx, call, string(a.Source), path); err != nil {
		return state.Failed(`Failed to move "%s" to "%s": %v`, a.Source, path, err), nil
	}
	return state.Done(`Moved "%s" to "%s"`, a.Source, path).With(path, string(a.Source)), nil
}

type copyArgs struct {
	transferStateArgs
	fsops.Owner
	Mode     fsops.Mode `arg:"mode"`
	DirMode  fsops.Mode `arg:"dir_mode"`
	Preserve bool       `arg:"preserve"`
	Subdir   bool       `arg:"subdir"`
}

func copyLocal(ctx context.Context, call *state.Call, a copyArgs) (state.Result, error) {
	path, err := a.absolute()
	if err = cmp.Or(err, checkOwner(call, a.Owner)); err != nil {
		return state.Result{}, err
	}
	source := string(a.Source)
	info, err := os.Stat(source)
	if err != nil {
		return state.Failed(`Source file "%s" is not present`, source), nil
	}
	original := fsops.MetaOf(info)
	perms := withDefaults(a.Owner).With(cmp.Or(a.Mode, original.Mode))
	if a.Preserve {
		perms = original.Perms()
	}
	result := state.Done(`Copied "%s" to "%s"`, source, path)
	if a.Subdir && fsops.IsDir(path) {
		path = filepath.Join(path, filepath.Base(source))
	}
	if early, finished := a.prepare(call, path, "copied", perms.With(cmp.Or(a.DirMode, perms.Mode.Searchable()))); finished {
		return early, nil
	}
	if same, _ := fsops.Holds(path, fsops.File(source)); same {
		result.Comment += " - files are identical but force flag is set"
	}
	if err = makeWay(ctx, call, source, path); err == nil && !info.IsDir() {
		err = fsops.Replace(path, fsops.File(source), perms)
	} else if err == nil {
		if err = fsops.CopyTree(source, path, perms.Owner); err == nil {
			_, err = setPerms(ctx, call, path, perms, true)
		}
	}
	if err != nil {
		return state.Failed(`Failed to copy "%s" to "%s": %v`, source, path, err), nil
	}
	result = result.With(path, source)
	if !a.Preserve {
		result = result.WithAll(perms.Diff(fsops.Fresh(path, original.Mode)))
	}
	return result, nil
}
