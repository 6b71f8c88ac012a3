package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
)

// Extraction says what of the archive's own metadata to keep.
type Extraction struct {
	// IgnoreModes gives files 0644 and directories 0755.
	IgnoreModes bool
	// IgnoreOwners leaves everything ours, as it is in any case unless we are root.
	IgnoreOwners bool
}

// extractor writes members below a directory, which no name or link in the archive can get out of.
type extractor struct {
	Extraction
	root *os.Root
	// dirs get their modes last, since these may forbid writing.
	dirs []Member
	ids  map[[2]string][2]int
}

// Extract unpacks the archive into a directory, creating that if need be.
func (a Archive) Extract(ctx context.Context, destination string, how Extraction) error {
	if err := os.MkdirAll(destination, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(destination)
	if err != nil {
		return err
	}
	defer root.Close()
	e := extractor{Extraction: how, root: root, ids: map[[2]string][2]int{}}
	err = a.each(ctx, e.extract)
	for _, dir := range slices.Backward(e.dirs) {
		err = errors.Join(err, e.describe(dir.Name, dir))
	}
	return err
}

func (e *extractor) extract(member Member, content io.Reader) error {
	if member.Name == "" {
		return nil
	}
	if member.Mode.IsDir() {
		e.dirs = append(e.dirs, member)
		return e.root.MkdirAll(member.Name, 0o777)
	}
	if err := e.root.MkdirAll(path.Dir(member.Name), 0o777); err != nil {
		return err
	}
	// Renaming into place replaces even a program that is running.
	temp := path.Join(path.Dir(member.Name), ".saltgo-"+rand.Text())
	defer func() { _ = e.root.Remove(temp) }()
	var err error
	switch {
	case member.HardLink != "":
		err = e.root.Link(member.HardLink, temp)
	case member.Mode.Type() == fs.ModeSymlink:
		err = e.root.Symlink(member.Link, temp)
	case member.Mode.IsRegular():
		err = e.write(temp, content)
	default:
		err = errors.New("devices and pipes are not available")
	}
	if err == nil && member.HardLink == "" {
		err = e.describe(temp, member)
	}
	if err == nil {
		err = e.root.Rename(temp, member.Name)
	}
	if err != nil {
		return fmt.Errorf("extracting %s: %w", member.Stored, err)
	}
	return nil
}

func (e *extractor) write(name string, content io.Reader) error {
	file, err := e.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// describe gives name the member's owner, mode and time.
func (e *extractor) describe(name string, member Member) error {
	if member.Owner != nil && !e.IgnoreOwners && os.Geteuid() == 0 {
		uid, gid := e.ownerOf(member)
		if err := e.root.Lchown(name, uid, gid); err != nil {
			return err
		}
	}
	if member.Mode.Type() == fs.ModeSymlink {
		return nil
	}
	if e.IgnoreModes {
		member.Mode = plainMode(member.Mode)
	}
	return errors.Join(e.root.Chmod(name, member.Mode), e.root.Chtimes(name, member.Modified, member.Modified))
}

// ownerOf goes by the names that the archive records, and by its numbers where this machine lacks those.
func (e *extractor) ownerOf(member Member) (uid, gid int) {
	names := [2]string{member.Owner.Uname, member.Owner.Gname}
	ids, known := e.ids[names]
	if !known {
		ids[0], _ = fsops.UID(names[0])
		ids[1], _ = fsops.GID(names[1])
		e.ids[names] = ids
	}
	uid, gid = ids[0], ids[1]
	if uid < 0 {
		uid = member.Owner.Uid
	}
	if gid < 0 {
		gid = member.Owner.Gid
	}
	return uid, gid
}
