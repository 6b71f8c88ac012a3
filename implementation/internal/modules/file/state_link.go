package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

type linkStateArgs struct {
	target
	Target string `arg:"target,required"`
	fsops.Owner
	Force    bool `arg:"force"`
	MakeDirs bool `arg:"makedirs"`
	state.Extra
}

type symlinkArgs struct {
	linkStateArgs
	Mode       fsops.Mode `arg:"mode"` // of the directories that makedirs creates
	BackupName string     `arg:"backupname"`
	// Atomic also replaces a file. Links are replaced atomically in any case.
	Atomic       bool `arg:"atomic"`
	InheritOwner bool `arg:"inherit_user_and_group"`
}

// withDefaults fills in the minion's own user, and the user's primary group.
func withDefaults(owner fsops.Owner) fsops.Owner {
	if owner.User == nil {
		owner.User = fsops.UserName(os.Geteuid())
	}
	if owner.Group == nil {
		gid := os.Getegid()
		uid, _ := fsops.UID(owner.User)
		if user, ok := accounts.UserWithID(uid); ok {
			gid = user.GID
		}
		owner.Group = fsops.GroupName(gid)
	}
	return owner
}

func (a linkStateArgs) preflight(call *state.Call) error {
	var problems []string
	if _, known := fsops.UID(a.User); !known && !call.Test {
		problems = append(problems, fmt.Sprintf("User %s does not exist", pyval.Str(a.User)))
	}
	if _, known := fsops.GID(a.Group); !known && !call.Test {
		problems = append(problems, fmt.Sprintf("Group %s does not exist", pyval.Str(a.Group)))
	}
	if _, err := a.absolute(); err != nil {
		problems = append(problems, err.Error())
	}
	switch len(problems) {
	case 0:
		return nil
	case 1:
		return errors.New(problems[0])
	}
	return errors.New(strings.Join(problems, ". ") + ".")
}

func (a linkStateArgs) makeParent(kind string, mode fsops.Mode) error {
	dir := filepath.Dir(string(a.Name))
	if !a.MakeDirs && !fsops.IsDir(dir) {
		return fmt.Errorf("Directory %s for %s is not present", dir, kind)
	}
	return fsops.MakeDirs(dir, a.With(mode))
}

func ownerText(owner fsops.Owner) string { return pyval.Str(owner.User) + ":" + pyval.Str(owner.Group) }

func symlinkState(ctx context.Context, call *state.Call, a symlinkArgs) (state.Result, error) {
	path := string(a.Name)
	current, _ := fsops.Stat(path, false)
	currentOwner := fsops.Owner{User: fsops.UserName(current.UID), Group: fsops.GroupName(current.GID)}
	if a.InheritOwner && current.Link && a.User == nil {
		a.User = currentOwner.User
	}
	if a.InheritOwner && current.Link && a.Group == nil {
		a.Group = currentOwner.Group
	}
	a.Owner = withDefaults(a.Owner)
	if err := a.preflight(call); err != nil {
		return state.Result{}, err
	}
	pointsAt, _ := os.Readlink(path)
	correct := current.Link && filepath.Clean(pointsAt) == filepath.Clean(a.Target)
	owned := a.With("").Diff(current).Len() == 0
	switch {
	case call.Test && correct && owned:
		return state.Done("The symlink %s is present", path), nil
	case call.Test && correct:
		return state.Pending("The symlink %s is present, but the ownership of the symlink would be changed from %s to %s",
			path, ownerText(currentOwner), ownerText(a.Owner)).With("ownership", ownerText(currentOwner)), nil
	case call.Test:
		return a.forecast(path, current.Link), nil
	case correct && owned:
		return state.Done("Symlink %s is present and owned by %s", path, ownerText(a.Owner)), nil
	case correct:
		if err := a.own(ctx, call); err != nil {
			return state.Failed("Failed to set ownership of symlink %s to %s: %v", path, ownerText(a.Owner), err), nil
		}
		return state.Done("Set ownership of symlink %s to %s", path, ownerText(a.Owner)).With("ownership", ownerText(a.Owner)), nil
	}
	if err := a.makeParent("symlink", a.Mode); err != nil {
		return state.Result{}, err
	}
	if fsops.Occupied(path) && !current.Link {
		if err := a.clearObstacle(ctx, call, path); err != nil {
			return state.Result{}, err
		}
	}
	if err := statecall.Do(ctx, call, "file.symlink", function.Positional(a.Target, path).With("force", true)); err != nil {
		return state.Failed("Unable to create new symlink %s -> %s: %v", path, a.Target, err), nil
	}
	return state.Done("Created new symlink %s -> %s", path, a.Target).With("new", path), a.own(ctx, call)
}

// own gives the link its owner with file.lchown, which answers a failure with a text.
func (a symlinkArgs) own(ctx context.Context, call *state.Call) error {
	problem, err := statecall.Ask[string](ctx, call, "file.lchown", function.Positional(string(a.Name), a.User, a.Group))
	if problem != "" {
		return errors.New(strings.TrimSpace(problem))
	}
	return err
}

func (a symlinkArgs) forecast(path string, isLink bool) state.Result {
	switch {
	case isLink:
		return state.Pending("Link %s target is set to be changed to %s", path, a.Target).With("change", path)
	case fsops.Occupied(path) && (a.Force || a.Atomic || a.BackupName != ""):
		return state.Pending("The file or directory %s is set for removal to make way for a new symlink targeting %s", path, a.Target)
	case fsops.Occupied(path):
		return state.Failed("File or directory exists where the symlink %s should be. Did you mean to use force?", path)
	}
	result := state.Pending("Symlink %s to %s is set for creation", path, a.Target).With("new", path)
	if dir := filepath.Dir(path); !fsops.IsDir(dir) && a.MakeDirs {
		result.Comment += fmt.Sprintf("\n%s will be created", dir)
	} else if !fsops.IsDir(dir) {
		result.Comment += fmt.Sprintf("\nDirectory %s for symlink is not present", dir)
	}
	return result
}

// clearObstacle moves a file or directory to backupname, or says why the link may not replace it.
func (a symlinkArgs) clearObstacle(ctx context.Context, call *state.Call, path string) error {
	backup := a.BackupName
	switch {
	case backup == "" && (a.Force || a.Atomic):
		return nil
	case backup == "" && fsops.IsDir(path):
		return fmt.Errorf("Directory exists where the symlink %s should be", path)
	case backup == "":
		return fmt.Errorf("File exists where the symlink %s should be", path)
	case backup == filepath.Base(backup):
		backup = filepath.Join(filepath.Dir(filepath.Clean(path)), backup)
	case !filepath.IsAbs(backup):
		return fmt.Errorf("Backupname must be an absolute path or a file name: %s", backup)
	}
	if fsops.Occupied(backup) && !a.Force {
		return fmt.Errorf("Symlink & backup dest exists and Force not set. %s -> %s - backup: %s", path, a.Target, backup)
	}
	return moveOver(ctx, call, path, backup)
}

type hardlinkArgs struct {
	linkStateArgs
	DirMode fsops.Mode `arg:"dir_mode"`
}

func hardlinkState(ctx context.Context, call *state.Call, a hardlinkArgs) (state.Result, error) {
	if err := a.preflight(call); err != nil {
		return state.Result{}, err
	}
	path := string(a.Name)
	original, missing := os.Stat(a.Target)
	current, err := os.Stat(path)
	occupied := err == nil
	linked := occupied && current.Sys().(*syscall.Stat_t).Nlink > 1
	result := state.Done("Created new hard link %s -> %s", path, a.Target)
	switch {
	case !filepath.IsAbs(a.Target):
		return state.Failed("Specified target %s is not an absolute path", a.Target), nil
	case missing != nil:
		return state.Failed("Target %s for hard link does not exist", a.Target), nil
	case original.IsDir():
		return state.Failed("Unable to hard link from directory %s", a.Target), nil
	case occupied && current.IsDir():
		return state.Failed("Unable to hard link to directory %s", path), nil
	case occupied && os.SameFile(original, current):
		return state.Done("Target of hard link %s is already pointing to %s", path, a.Target), nil
	case occupied && !linked && !a.Force:
		return state.Failed("File exists where the hard link %s should be", path), nil
	case call.Test && occupied:
		return state.Pending("Link %s target is set to be changed to %s", path, a.Target).With("change", path), nil
	case call.Test:
		return state.Pending("Hard link %s to %s is set for creation", path, a.Target).With("new", path), nil
	case linked:
		result = state.Done("Set target of hard link %s -> %s", path, a.Target)
	case occupied:
		result = result.With("forced", "File for hard link was forcibly replaced")
	}
	if err := a.makeParent("hard link", a.DirMode); err != nil {
		return state.Result{}, err
	}
	if err := a.link(ctx, call); err != nil {
		return state.Failed("Unable to create new hard link %s -> %s: %v", path, a.Target, err), nil
	}
	return result.With("new", path), nil
}

// link makes the link. Where Salt removes a file that is in the way first, saltgo's own replaces it in one step.
func (a hardlinkArgs) link(ctx context.Context, call *state.Call) error {
	if !call.Functions().IsExtension("file.link") {
		return fsops.Hardlink(a.Target, string(a.Name))
	}
	if err := removePath(ctx, call, string(a.Name)); err != nil {
		return err
	}
	return statecall.Do(ctx, call, "file.link", function.Positional(a.Target, string(a.Name)))
}
