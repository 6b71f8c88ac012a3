package onedir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// essentialTools are those without which a folder is no Salt.
var essentialTools = []string{"salt", "salt-master", "salt-minion", "salt-call", "salt-run"}

const lockPause = 100 * time.Millisecond

// Cache holds a folder for each release, which appears whole or not at all.
type Cache struct {
	Dir    string
	Mirror string
	// Progress, if set, is told of the bytes that are done. total is 0 if there is nothing to count.
	Progress func(activity string, done, total int64)
}

// UserCache is the one in the user's cache folder, with the mirror that the environment names.
func UserCache() (Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return Cache{}, fmt.Errorf("there is no folder to keep releases in: %w", err)
	}
	// The number is the version of the folder's layout.
	return Cache{Dir: filepath.Join(dir, "saltsim", "onedir-1", architecture()), Mirror: strings.TrimSpace(os.Getenv(MirrorVariable))}, nil
}

// Executables is the folder of a release's commands.
func (c Cache) Executables(v Version) string { return filepath.Join(c.Dir, string(v), topFolder) }

// Has reports whether a release is ready to run.
func (c Cache) Has(v Version) bool { return lackingTool(c.Executables(v)) == "" }

func lackingTool(folder string) string {
	for _, tool := range essentialTools {
		if _, err := exec.LookPath(filepath.Join(folder, tool)); err != nil {
			return tool
		}
	}
	return ""
}

// List gives the releases that are ready, oldest first.
func (c Cache) List() ([]Version, error) {
	entries, err := os.ReadDir(c.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var versions []Version
	for _, entry := range entries {
		if v, err := ParseVersion(entry.Name()); err == nil && c.Has(v) {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, Version.Compare)
	return versions, nil
}

// Fetch downloads a release, unless the cache has it.
func (c Cache) Fetch(ctx context.Context, v Version) error {
	if c.Has(v) {
		return nil
	}
	err := c.alone(ctx, v, func(work string) error {
		if c.Has(v) { // Another run has just fetched it.
			return nil
		}
		archive, err := os.Create(filepath.Join(work, "archive"))
		if err != nil {
			return err
		}
		defer archive.Close()
		if err := c.download(ctx, v, archive); err != nil {
			return err
		}
		return c.install(ctx, v, archive, work)
	})
	if err != nil {
		return fmt.Errorf("cannot get Salt %s: %w", v, err)
	}
	return nil
}

// Add unpacks a local archive in place of what the cache has of its release. It checks the archive if a checksum file
// lies beside it, and reports whether one did.
func (c Cache) Add(ctx context.Context, file string) (v Version, checked bool, err error) {
	archive, _, err := openFile(file)
	if err != nil {
		return "", false, err
	}
	defer archive.Close()
	if v, err = versionOf(file); err != nil {
		return "", false, err
	}
	want, err := checksumBeside(file)
	if err == nil && want != "" {
		err = want.verify(archive, file)
	}
	if err == nil {
		err = c.alone(ctx, v, func(work string) error { return c.install(ctx, v, archive, work) })
	}
	return v, want != "", err
}

// alone does some work on a release while no other process does, in a folder that is then removed.
func (c Cache) alone(ctx context.Context, v Version, do func(work string) error) error {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(c.Dir, "."+string(v)+".lock"), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer lock.Close()
	for {
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			break
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return fmt.Errorf("cannot lock %s: %w", lock.Name(), err)
		}
		c.tell("waiting for another saltsim that is getting Salt "+string(v), 0, 0)
		select {
		case <-time.After(lockPause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	// One that was killed may have left the folder.
	work := filepath.Join(c.Dir, "."+string(v)+".partial")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
		return err
	}
	return errors.Join(do(work), os.RemoveAll(work))
}

func (c Cache) install(ctx context.Context, v Version, archive *os.File, work string) error {
	size, sizeErr := archive.Seek(0, io.SeekEnd)
	_, seekErr := archive.Seek(0, io.SeekStart)
	unpacked, final := filepath.Join(work, "new"), filepath.Join(c.Dir, string(v))
	if err := errors.Join(sizeErr, seekErr, os.Mkdir(unpacked, 0o755)); err != nil {
		return err
	}
	if err := unpack(ctx, c.counted(archive, "unpacking Salt "+string(v), size), unpacked); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", v.Archive(), err)
	}
	if tool := lackingTool(filepath.Join(unpacked, topFolder)); tool != "" {
		return fmt.Errorf("%s is not a onedir archive of Salt: it has no executable %s/%s", v.Archive(), topFolder, tool)
	}
	if err := os.Rename(final, filepath.Join(work, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(unpacked, final)
}

func (c Cache) tell(activity string, done, total int64) {
	if c.Progress != nil {
		c.Progress(activity, done, max(total, 0))
	}
}

// counted tells the progress of reading.
func (c Cache) counted(from io.Reader, activity string, total int64) io.Reader {
	var done int64
	return io.TeeReader(from, counter(func(n int) {
		done += int64(n)
		c.tell(activity, done, total)
	}))
}

type counter func(int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
