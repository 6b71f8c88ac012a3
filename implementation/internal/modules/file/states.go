package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the file.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("file.managed", "Keep a file's content, owner and mode as given.", managed),
		state.New("file.serialize", "Keep a file that holds data as YAML, JSON, TOML or sections of options.", serialize),
		state.New("file.directory", "Keep a directory, optionally with the owner, mode and extent of its contents.", directory),
		state.New("file.recurse", "Keep a copy of a directory of the file server.", recurse),
		state.New("file.symlink", "Keep a symbolic link pointing at a target.", symlinkState),
		state.New("file.hardlink", "Keep a hard link to a file.", hardlinkState),
		state.New("file.absent", "Remove a file, link or directory.", absent),
		state.New("file.exists", "Fail unless a path exists.", exists),
		state.New("file.missing", "Fail if a path exists.", missing),
		state.New("file.touch", "Create an empty file, or set a file's times.", touchState),
		state.New("file.copy", "Copy a local file or directory, unless the destination exists.", copyLocal),
		state.New("file.rename", "Move a local file or directory, unless the destination exists.", renameState),
		state.New("file.replace", "Replace the matches of a regular expression in a file.", replaceState),
		state.New("file.blockreplace", "Keep the text between two marker lines of a file.", blockReplaceState),
		state.New("file.line", "Ensure, insert, replace or delete one line of a file.", lineState),
		state.New("file.keyvalue", "Set keys in a file of key and value lines.", keyValue),
		state.New("file.append", "Add lines to the end of a file, unless it has them.", appendText),
		state.New("file.prepend", "Add lines to the start of a file, unless it has them.", prependText),
		state.New("file.comment", "Comment out the lines that match a regular expression.", comment),
		state.New("file.uncomment", "Uncomment the lines that match a regular expression.", uncomment),
		state.New("file.patch", "Apply a patch, unless it has been applied.", patchState),
		state.New("file.tidied", "Remove the old or large files under a directory.", tidied),
		state.New("file.pruned", "Remove a directory if it is empty.", pruned),
		state.New("file.retention_schedule", "Thin out a directory of dated backups.", retain),
		state.New("file.decode", "Keep a file that is given as Base64.", decodeState),
		state.New("file.mknod", "Keep a device file or a named pipe.", nodeState),
		state.New("file.cached", "Keep a source in the minion's cache.", cached),
		state.New("file.not_cached", "Remove a source from the minion's cache.", notCached),
		state.New("file.accumulated", "Collect text for a file.managed template or a file.blockreplace.", accumulated),
	}
}

// target is the name argument of a file state.
type target struct {
	Name fsops.Path `arg:"name,required"`
}

// absolute returns the path, which must not depend on the working directory.
func (t target) absolute() (string, error) {
	if !filepath.IsAbs(string(t.Name)) {
		return "", fmt.Errorf("Specified file %s is not an absolute path", t.Name)
	}
	return string(t.Name), nil
}

// existing returns the path of a file that is to be edited.
func (t target) existing() (string, error) {
	path, err := t.absolute()
	if err == nil && !fsops.Exists(path) {
		err = fmt.Errorf("%s: file not found", path)
	}
	return path, err
}

// checkOwner lets a test run name an owner that an earlier state would have created.
func checkOwner(call *state.Call, owner fsops.Owner) error {
	if call.Test {
		return nil
	}
	return owner.Check()
}

// modeOrNone gives a mode to an execution function.
func modeOrNone(mode fsops.Mode) any {
	if mode == "" {
		return nil
	}
	return string(mode)
}

// removePath removes a file, link or directory with file.remove, for which it is no failure if there is none.
func removePath(ctx context.Context, call *state.Call, path string) error {
	_, err := call.Call(ctx, "file.remove", function.Positional(path))
	return err
}

// makeDirectory creates a directory, and those above it, with file.mkdir.
func makeDirectory(ctx context.Context, call *state.Call, path string, perms fsops.Perms) error {
	return statecall.Do(ctx, call, "file.mkdir", function.Positional(path, perms.User, perms.Group, modeOrNone(perms.Mode)))
}

// setPerms gives a path its owner and mode with file.check_perms, and returns the changes.
func setPerms(ctx context.Context, call *state.Call, path string, perms fsops.Perms, followLinks bool) (*value.Map, error) {
	args := function.Positional(path, nil, perms.User, perms.Group, modeOrNone(perms.Mode)).With("follow_symlinks", followLinks)
	answers, err := statecall.Ask[[]*value.Map](ctx, call, "file.check_perms", args)
	if len(answers) == 0 {
		return nil, cmp.Or(err, errors.New("file.check_perms returned nothing"))
	}
	changes, _ := answers[0].At("changes").(*value.Map)
	if answers[0].At("result") == false {
		return changes, errors.New(statecall.CommentText(answers[0].At("comment")))
	}
	return changes, nil
}
