package fsops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// MakeDirs creates a directory and those missing above it, each with the given permissions.
func MakeDirs(path string, perms Perms) error {
	path = filepath.Clean(path)
	if IsDir(path) {
		return nil
	}
	if parent := filepath.Dir(path); parent != path {
		if err := MakeDirs(parent, perms); err != nil {
			return err
		}
	}
	mode := fs.FileMode(0o777)
	if _, set := perms.Mode.bits(); set {
		mode = 0o700 // until it has its own
	}
	if err := os.Mkdir(path, mode); err != nil {
		if IsDir(path) { // made by a parallel state
			return nil
		}
		return err
	}
	_, err := perms.Apply(path, true)
	return err
}

// Remove deletes a file, a link or a whole directory. It refuses the root directory however it is spelt.
func Remove(path string) error {
	if !IsLink(path) && Resolve(path) == "/" {
		return errors.New(`Refusing to remove "/"`)
	}
	return os.RemoveAll(path)
}

// CopyFile copies a file with its mode, and with its owner if we may give files away.
func CopyFile(from, to string) error {
	meta, err := Stat(from, true)
	if err != nil {
		return err
	}
	perms := meta.Perms()
	if os.Geteuid() != 0 {
		perms.Owner = Owner{}
	}
	return Replace(to, File(from), perms)
}

// CopyTree copies a file, or a directory into a directory that may exist. Links inside it stay
// links. The copies get the given owner, or else the originals' as by [CopyFile].
func CopyTree(from, to string, owner Owner) error {
	if IsDir(from) && Within(Resolve(to), Resolve(from)) {
		return fmt.Errorf("cannot copy %s into itself", from)
	}
	return copyEntry(Resolve(from), to, owner)
}

func copyEntry(from, to string, owner Owner) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	perms := MetaOf(info).Perms()
	if owner != (Owner{}) || os.Geteuid() != 0 {
		perms.Owner = owner
	}
	switch info.Mode().Type() {
	case 0:
		return Replace(to, File(from), perms)
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = Symlink(target, to)
		}
		perms.Mode = ""
	case fs.ModeDir:
		err = copyEntries(from, to, owner)
	default:
		err = fmt.Errorf("%s is not a file, a link or a directory", from)
	}
	if err == nil {
		_, err = perms.Apply(to, false)
	}
	return err
}

func copyEntries(from, to string, owner Owner) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if !IsDir(to) {
		if err := os.Mkdir(to, 0o700); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := copyEntry(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), owner); err != nil {
			return err
		}
	}
	return nil
}

// Move renames, or between file systems copies and then removes.
func Move(from, to string) error {
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := copyEntry(from, to, Owner{}); err != nil {
		return err
	}
	return Remove(from)
}

// Entry is something found below a directory.
type Entry struct {
	Path string
	Dir  bool // or a link to one
}

// Walk lists what is below root to maxDepth levels (all if negative): its files, its directories, and then what is in those.
// Links below root are not entered, and what vanishes meanwhile is left out.
func Walk(root string, maxDepth int) ([]Entry, error) {
	if maxDepth == 0 {
		return nil, nil
	}
	children, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var files, dirs, below []Entry
	for _, child := range children {
		path := filepath.Join(root, child.Name())
		if child.IsDir() || child.Type() == fs.ModeSymlink && IsDir(path) {
			dirs = append(dirs, Entry{Path: path, Dir: true})
		} else {
			files = append(files, Entry{Path: path})
		}
		if child.IsDir() {
			inside, err := Walk(path, maxDepth-1)
			if err != nil {
				return nil, err
			}
			below = append(below, inside...)
		}
	}
	return slices.Concat(files, dirs, below), nil
}
