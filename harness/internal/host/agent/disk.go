package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/reports/x/record"
)

// diskLink, below the host's root, leads to the small disk.
const diskLink = "disk"

// Weigh counts what lies below the folders that match a glob, and the files that do.
func (a *Agent) Weigh(glob string, cache *record.Cache) error {
	tops, err := a.matching(glob)
	for _, top := range tops {
		isTop := true
		err = errors.Join(err, walk(top, func(_ string, entry fs.DirEntry) error {
			if !isTop || !entry.IsDir() {
				cache.Files++
			}
			isTop = false
			info, err := entry.Info()
			if err == nil && info.Mode().IsRegular() {
				cache.Bytes += info.Size()
			}
			return err
		}))
	}
	return err
}

// UseDisk makes folders, below the host's root, that lie on the small disk.
func (a *Agent) UseDisk(folders []string, _ *None) error {
	err := a.linkDisk(confine.Disk)
	for _, folder := range folders {
		link := filepath.Join(a.root, folder)
		if _, missing := os.Lstat(link); missing != nil {
			onDisk := filepath.Join(a.root, diskLink, folder)
			err = errors.Join(err, os.MkdirAll(onDisk, 0o755), File{Link: onDisk}.create(link))
		}
	}
	return err
}

func (a *Agent) linkDisk(mount string) error {
	link := filepath.Join(a.root, diskLink)
	return errors.Join(os.Symlink(mount, link+".new"), os.Rename(link+".new", link))
}

// FillDisk leaves no room on the small disk, until Undo is called with the id.
func (a *Agent) FillDisk(id string, _ *None) error {
	ballast, err := os.CreateTemp(confine.Disk, "ballast")
	if err != nil {
		return err
	}
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	a.remember(id, func() int { return done(os.Remove(ballast.Name())) })
	return nil
}

// LockDisk makes the small disk read-only, until Undo is called with the id. Files that are open stay as they are.
func (a *Agent) LockDisk(id string, _ *None) error {
	a.remember(id, func() int { return done(a.linkDisk(confine.Disk)) })
	return a.linkDisk(confine.ReadOnlyDisk)
}

// done is the count for an Undo that either works or does not.
func done(err error) int {
	if err != nil {
		return 0
	}
	return 1
}

// UseDisk puts folders on the small disk.
func (c *Client) UseDisk(ctx context.Context, folders ...string) error {
	return do(ctx, c, "UseDisk", folders)
}

// FillDisk fills it.
func (c *Client) FillDisk(ctx context.Context, id string) error { return do(ctx, c, "FillDisk", id) }

// LockDisk makes it read-only.
func (c *Client) LockDisk(ctx context.Context, id string) error { return do(ctx, c, "LockDisk", id) }
