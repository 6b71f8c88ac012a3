package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// lockName is the file in a site's folder that its holder keeps locked.
const lockName = "holder.lock"

// lockFolder holds until this process ends. The file gets its name only once it is locked.
func lockFolder(folder string) error {
	path := filepath.Join(folder, lockName)
	fd, err := unix.Open(path+".new", unix.O_CREAT|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return os.NewSyscallError("open", err)
	}
	_ = unix.Flock(fd, unix.LOCK_EX) // Where there are no locks, Sweep gets none either, and spares the folder.
	return os.Rename(path+".new", path)
}

// Sweep removes this user's folders of sites whose holders were killed too, and names them.
func Sweep() (removed []string, err error) {
	entries, _ := os.ReadDir(os.TempDir()) // No site can have been made there.
	for _, entry := range entries {
		folder := filepath.Join(os.TempDir(), entry.Name())
		if !entry.IsDir() || !abandoned(folder) {
			continue
		}
		// Overlayfs leaves folders that their owner may not enter.
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700) // RemoveAll says so if it mattered.
			}
			return nil
		})
		if problem := os.RemoveAll(folder); problem != nil {
			err = errors.Join(err, problem)
		} else {
			removed = append(removed, "folder "+folder)
		}
	}
	return removed, err
}

func abandoned(folder string) bool {
	var status unix.Stat_t
	if !strings.HasPrefix(filepath.Base(folder), folderPrefix) || unix.Lstat(folder, &status) != nil || int(status.Uid) != os.Geteuid() {
		return false
	}
	lock, err := os.OpenFile(filepath.Join(folder, lockName), os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer lock.Close()
	return unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}
