package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/value"
)

const notAbsolute = "File path must be absolute."

func arranging() []*execution.Func {
	return []*execution.Func{
		local("file.touch", "Create an empty file if there is none, and set its times.", touch),
		local("file.mkdir", "Create a directory and those above it.", makeDir),
		local("file.makedirs", "Create the directories above a path.", makeParents),
		local("file.remove", "Remove a file, a link or a whole directory.", remove),
		local("file.rmdir", "Remove an empty directory.", removeDir),
		local("file.rename", "Rename a file or directory.", rename),
		local("file.move", "Move a file or directory, also between file systems.", move),
		local("file.copy", "Copy a file, or with recurse a directory.", copyPath),
		local("file.symlink", "Create a symbolic link to src.", symlink),
		local("file.link", "Create a hard link to src.", hardlink),
	}
}

func touch(a struct {
	Name  fsops.Path `arg:"name,required"`
	Atime *float64   `arg:"atime"`
	Mtime *float64   `arg:"mtime"`
}) (bool, error) {
	path, now := string(a.Name), time.Now()
	if !fsops.Exists(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return false, err
		}
		file.Close()
	}
	orNow := func(seconds *float64) time.Time {
		if seconds == nil {
			return now
		}
		return time.UnixMicro(int64(*seconds * 1e6))
	}
	return true, os.Chtimes(path, orNow(a.Atime), orNow(a.Mtime))
}

type dirPerms struct {
	fsops.Owner
	Mode fsops.Mode `arg:"mode"`
}

func (p dirPerms) make(dir string) error {
	if err := p.Check(); err != nil {
		return err
	}
	return fsops.MakeDirs(dir, p.With(p.Mode))
}

func makeDir(a struct {
	Path fsops.Path `arg:"dir_path,required"`
	dirPerms
}) (bool, error) {
	return true, a.make(string(a.Path))
}

func makeParents(a struct {
	pathArgs
	dirPerms
}) (any, error) {
	switch dir := filepath.Dir(a.path()); {
	case fsops.IsDir(dir):
		return fmt.Sprintf("Directory '%s' already exists", dir), nil
	case fsops.Exists(dir):
		return fmt.Sprintf("The path '%s' already exists and is not a directory", dir), nil
	default:
		return nil, a.make(dir)
	}
}

func remove(a struct {
	pathArgs
	Extra *value.Map `arg:"**kwargs"`
}) (bool, error) {
	if err := mustBeAbsolute(a.Path, "File path must be absolute: "+a.path()); err != nil || !fsops.Occupied(a.path()) {
		return false, err
	}
	if err := fsops.Remove(a.path()); err != nil {
		return false, fmt.Errorf("Could not remove '%s': %w", a.Path, err)
	}
	return true, nil
}

func removeDir(a struct {
	pathArgs
	Recurse bool `arg:"recurse"`
}) (bool, error) {
	if err := mustBeAbsolute(a.Path, notAbsolute); err != nil {
		return false, err
	}
	if !fsops.IsDir(a.path()) {
		return false, function.BadArguments("A valid directory was not specified.")
	}
	if a.Recurse {
		entries, err := fsops.Walk(a.path(), -1)
		if err != nil {
			return false, err
		}
		for _, entry := range slices.Backward(entries) {
			_ = syscall.Rmdir(entry.Path) // what stays keeps the top from going, which is the answer
		}
	}
	return syscall.Rmdir(a.path()) == nil, nil
}

type transferArgs struct {
	From fsops.Path `arg:"src,required"`
	To   fsops.Path `arg:"dst,required"`
}

func rename(a transferArgs) (bool, error) {
	if err := mustBeAbsolute(a.From, notAbsolute); err != nil {
		return false, err
	}
	if err := syscall.Rename(string(a.From), string(a.To)); err != nil {
		return false, fmt.Errorf("Could not rename '%s' to '%s': %w", a.From, a.To, err)
	}
	return true, nil
}

func move(a struct {
	transferArgs
	OnlyRename bool `arg:"disallow_copy_and_unlink"`
}) (any, error) {
	if a.OnlyRename {
		return rename(a.transferArgs)
	}
	err := cmp.Or(mustBeAbsolute(a.From, "Source path must be absolute."), mustBeAbsolute(a.To, "Destination path must be absolute."))
	if err != nil {
		return nil, err
	}
	from, to := string(a.From), string(a.To)
	if fsops.IsDir(to) {
		to = filepath.Join(to, filepath.Base(from))
		if fsops.Occupied(to) {
			err = fmt.Errorf("Destination path '%s' already exists", to)
		}
	}
	if err == nil {
		err = fsops.Move(from, to)
	}
	if err != nil {
		return nil, fmt.Errorf("Unable to move '%s' to '%s': %w", a.From, a.To, err)
	}
	return value.NewMap("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", a.From, a.To)), nil
}

func copyPath(a struct {
	transferArgs
	Recurse        bool `arg:"recurse"`
	RemoveExisting bool `arg:"remove_existing"`
}) (bool, error) {
	from, to := string(a.From), fsops.Resolve(string(a.To))
	err := mustBeAbsolute(a.From, notAbsolute)
	switch {
	case err != nil:
		return false, err
	case !fsops.Exists(from):
		return false, fmt.Errorf("No such file or directory '%s'", from)
	case (fsops.IsDir(from) || fsops.IsDir(to)) && !a.Recurse:
		return false, function.BadArguments("Cannot copy overwriting a directory without recurse flag set to true!")
	case fsops.Within(fsops.Resolve(from), to) && a.RemoveExisting:
		err = errors.New("removing the destination would destroy the source")
	case a.Recurse && a.RemoveExisting:
		err = fsops.Remove(to)
	}
	if err == nil && fsops.IsDir(from) {
		err = fsops.MakeDirs(filepath.Dir(to), fsops.Perms{})
	}
	if err == nil {
		err = fsops.CopyTree(from, to, fsops.Owner{})
	}
	if err != nil {
		return false, fmt.Errorf("Could not copy '%s' to '%s': %w", from, a.To, err)
	}
	return true, nil
}

type linkArgs struct {
	Target string `arg:"src,required"`
	pathArgs
}

func symlink(a struct {
	linkArgs
	Force  bool `arg:"force"`
	Atomic bool `arg:"atomic"`
}) (bool, error) {
	if err := mustBeAbsolute(a.Path, "Link path must be absolute: "+a.path()); err != nil {
		return false, err
	}
	switch current, err := os.Readlink(a.path()); {
	case err == nil && filepath.Clean(current) == filepath.Clean(a.Target):
		return true, nil
	case a.Force || a.Atomic:
	case err == nil:
		return false, fmt.Errorf("Found existing symlink: %s", a.Path)
	case fsops.Occupied(a.path()):
		return false, fmt.Errorf("Existing path is not a symlink: %s", a.Path)
	}
	if err := fsops.Symlink(a.Target, a.path()); err != nil {
		return false, fmt.Errorf("Could not create '%s': %w", a.Path, err)
	}
	return true, nil
}

func hardlink(a linkArgs) (bool, error) {
	if err := mustBeAbsolute(fsops.Path(a.Target), notAbsolute); err != nil {
		return false, err
	}
	if err := os.Link(a.Target, a.path()); err != nil {
		return false, fmt.Errorf("Could not create '%s': %w", a.Path, err)
	}
	return true, nil
}
