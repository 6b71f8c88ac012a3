package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// prepareScratch makes the working folder one that can hold an overlay's changes. If the temporary folder cannot, as
// on NFS or in a container, they are kept in memory.
func prepareScratch(scratch string) error {
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	var place unix.Statfs_t
	if err := unix.Statfs(scratch, &place); err != nil {
		return err
	}
	// The kernel's overlayfs document asks for extended attributes and for types in directory entries.
	switch uint32(place.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC:
	default:
		if err := mount("tmpfs", scratch, 0, "mode=700"); err != nil {
			return err
		}
	}
	return os.Chdir(scratch)
}

// overlay covers a folder that has no mounts below it.
func (c *fileCopy) overlay(path string, info fs.FileInfo) error {
	c.layers++
	upper, work := "upper"+strconv.Itoa(c.layers), "work"+strconv.Itoa(c.layers)
	if err := errors.Join(makeLike(upper, info), os.Mkdir(work, 0o700)); err != nil {
		return err
	}
	if err := c.seed(path, upper); err != nil {
		return err
	}
	// By descriptor and by relative paths, since a comma or a colon in a name would be taken for part of the options.
	lower, err := os.OpenFile(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer lower.Close()
	// Without volatile, each unmount would wait for all that the machine has yet to write to that disk.
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s,userxattr,volatile", lower.Fd(), upper, work)
	if err := mount("overlay", c.root+path, 0, options); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// seed puts the replaced files and the writable folders that lie below a path into the upper layer of its overlay.
func (c *fileCopy) seed(path, upper string) error {
	names := namesTowards(path, slices.AppendSeq(slices.Clone(c.writable), maps.Keys(c.replaced)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		from, to := filepath.Join(path, name), filepath.Join(upper, name)
		info, err := os.Lstat(from)
		if text, ok := c.replaced[from]; ok {
			err = os.WriteFile(to, []byte(text), 0o644)
		} else if err == nil && info.IsDir() {
			err = errors.Join(makeLike(to, info), c.seed(from, to))
		} else {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}
