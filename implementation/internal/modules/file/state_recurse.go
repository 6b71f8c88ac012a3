package file

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type recurseArgs struct {
	target
	sourceArgs
	selection
	fsops.Owner
	DirMode       fsops.Mode `arg:"dir_mode"`
	FileMode      fsops.Mode `arg:"file_mode"`
	SymMode       fsops.Mode `arg:"sym_mode"`
	Clean         bool       `arg:"clean"`
	Backup        string     `arg:"backup" default:""`
	ForceSymlinks bool       `arg:"force_symlinks"`
	ShowChanges   bool       `arg:"show_changes" default:"true"`
}

// tally sums up the results of the states that a file.recurse is made of.
type tally struct {
	state.Result
	notes []string
}

func (t *tally) add(path string, part state.Result) {
	t.Outcome = max(t.Outcome, part.Outcome)
	if part.Outcome != state.Success && part.Comment != "" {
		t.notes = append(t.notes, fmt.Sprintf("#### %s ####\n%s", path, part.Comment))
	}
	if part.Changed() {
		t.Result = t.With(path, part.Changes)
	}
}

func recurse(ctx context.Context, call *state.Call, a recurseArgs) (state.Result, error) {
	if a.Keywords.Has("mode") {
		return state.Failed("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'."), nil
	}
	root, err := a.absolute()
	if err = cmp.Or(err, checkOwner(call, a.Owner)); err != nil {
		return state.Result{}, err
	}
	root = filepath.Clean(root)
	p, err := a.contents(ctx, call.Files(), call.FileEnv, a.Source, root)
	if err != nil {
		return state.Result{}, err
	}
	if fsops.Exists(root) && !fsops.IsDir(root) {
		return state.Failed("The path %s exists and is not a directory", root), nil
	}
	if !call.Test {
		if err := fsops.MakeDirs(root, a.With(a.DirMode)); err != nil {
			return state.Result{}, err
		}
	}

	var total tally
	for _, path := range slices.Sorted(maps.Keys(p.dirs)) {
		total.add(path, state.Settle(a.manageDir(ctx, call, path)))
	}
	for _, path := range slices.Sorted(maps.Keys(p.links)) {
		link := linkStateArgs{target: target{fsops.Path(path)}, Target: p.links[path], Owner: a.Owner, MakeDirs: true, Force: a.ForceSymlinks}
		total.add(path, state.Settle(symlinkState(ctx, call, symlinkArgs{linkStateArgs: link, Mode: a.SymMode})))
	}
	for _, path := range slices.Sorted(maps.Keys(p.files)) {
		if ctx.Err() != nil {
			return total.Result, context.Cause(ctx)
		}
		total.add(path, state.Settle(a.manageFile(ctx, call, path, p.files[path])))
	}
	if a.Clean {
		if err := a.clean(ctx, call, root, p, &total); err != nil {
			return total.Result, err
		}
	}
	total.Comment = cmp.Or(strings.TrimSpace(strings.Join(total.notes, "\n\n")), "Recursively updated "+root)
	if !total.Changed() && total.Outcome == state.Success {
		total.Comment = fmt.Sprintf("The directory %s is in the correct state", root)
	}
	return total.Result, nil
}

func (a recurseArgs) manageDir(ctx context.Context, call *state.Call, path string) (state.Result, error) {
	if a.Clean && fsops.Exists(path) && !fsops.IsDir(path) {
		if call.Test {
			return state.Pending("Replacing %s with a directory", path), nil
		}
		if err := removePath(ctx, call, path); err != nil {
			return state.Result{}, err
		}
	}
	return directory(ctx, call, directoryArgs{
		target: target{fsops.Path(path)}, Owner: a.Owner, DirMode: a.DirMode, MakeDirs: true, AllowSymlink: true,
	})
}

func (a recurseArgs) manageFile(ctx context.Context, call *state.Call, path, url string) (state.Result, error) {
	if a.Clean && a.Replace && fsops.IsDir(path) {
		if call.Test {
			return state.Pending("Replacing directory %s with a file", path), nil
		}
		if err := removePath(ctx, call, path); err != nil {
			return state.Result{}, err
		}
	}
	a.Source = url
	return managedArgs{target: target{fsops.Path(path)}, sourceArgs: a.sourceArgs, writeArgs: writeArgs{
		Owner: a.Owner, Mode: a.FileMode, MakeDirs: true, Backup: a.Backup, ShowChanges: a.ShowChanges,
		Create: true, FollowLinks: true,
	}}.manage(ctx, call)
}

func (a recurseArgs) clean(ctx context.Context, call *state.Call, root string, p treeContents, total *tally) error {
	strays, err := findStrays(ctx, call, root, p.paths(), a.Exclude)
	if err != nil || len(strays) == 0 {
		return err
	}
	if call.Test {
		total.add("removed", state.Pending("%s", strings.Join(strays, "\n")))
		return nil
	}
	removed, err := removeStrays(ctx, call, strays)
	total.Result = total.With("removed", removed)
	return err
}
