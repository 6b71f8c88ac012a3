package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// harmlessDevices are all that a host gets. /dev/tty is a process's own terminal, and the site starts with none.
var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

var deviceLinks = map[string]string{
	"/dev/fd": "/proc/self/fd", "/dev/stdin": "/proc/self/fd/0", "/dev/stdout": "/proc/self/fd/1", "/dev/stderr": "/proc/self/fd/2",
	"/dev/ptmx": "pts/ptmx",
}

// mountKernelFolders gives a root its /proc, /sys and /dev. The first two are read-only, since the kernel lets uid 0
// change many of the machine's settings there, with no capability.
func mountKernelFolders(root string) error {
	if err := mount("proc", root+"/proc", readOnlyLike("/proc"), ""); err != nil {
		return fmt.Errorf("%w; a container that hides parts of /proc forbids that", err)
	}
	if err := mountSys(root); err != nil {
		return err
	}
	return mountDevices(root)
}

// readOnlyLike keeps the way in which the machine's mount notes access times, as a user namespace must.
func readOnlyLike(path string) uintptr {
	flags := uintptr(unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	var mounted unix.Statfs_t
	if unix.Statfs(path, &mounted) == nil && mounted.Flags&(unix.ST_RELATIME|unix.ST_NOATIME) == 0 {
		flags |= unix.MS_STRICTATIME
	}
	return flags | uintptr(mounted.Flags)&(unix.MS_NOATIME|unix.MS_NODIRATIME)
}

// mountSys prefers a new sysfs, which lists the site's network devices. Programs read their CPU quota in the cgroups.
func mountSys(root string) error {
	shown := "/sys/fs/cgroup"
	if mount("sysfs", root+"/sys", readOnlyLike("/sys"), "") != nil {
		shown = "/sys"
	}
	if err := bindReadOnly(shown, root+shown); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func mountDevices(root string) error {
	if err := mount("tmpfs", root+"/dev", unix.MS_NOSUID, "mode=755,size=64m"); err != nil {
		return err
	}
	// Writing to a device works on a read-only mount, and changing its owner or mode does not.
	for _, path := range harmlessDevices {
		if err := bindReadOnly(path, root+path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for path, target := range deviceLinks {
		if err := os.Symlink(target, root+path); err != nil {
			return err
		}
	}
	return mount("devpts", root+"/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
}
