package confine

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// A file that no overlay covers is copied if it is small, up to a total. The others are shown read-only.
const (
	maxCopiedFile  = 1 << 20
	maxCopiedBytes = 32 << 20
)

// rootSize bounds the folders that are made anew. They are in memory, so that a host takes little of the temporary folder.
const rootSize = "1g"

var (
	// ownFolders are made anew for each host.
	ownFolders = []string{"/proc", "/sys", "/dev", filepath.Dir(Program)}
	// engineFolders stay empty: they hold the mounts of containers, which an overlay would keep alive.
	engineFolders = []string{"/var/lib/docker", "/var/lib/containers", "/var/lib/kubelet", "/run/docker", "/run/containerd"}
	// kernelKinds are file systems that show the machine's kernel, its processes or its devices, and not files.
	kernelKinds = []string{
		"proc", "sysfs", "devtmpfs", "devpts", "cgroup", "cgroup2", "nsfs", "mqueue", "hugetlbfs", "binfmt_misc", "debugfs", "tracefs",
		"securityfs", "configfs", "bpf", "rpc_pipefs", "nfsd", "fuse.lxcfs",
	}
	// fatKinds cannot be under an overlay, and cannot hold a socket.
	fatKinds = []string{"vfat", "msdos", "exfat"}
)

// HoldsFiles reports whether a kind of file system may be shown to a site.
func HoldsFiles(kind string) bool { return !slices.Contains(kernelKinds, kind) }

// fileCopy shows the machine's files below root, and keeps every change in scratch.
//
// In a user namespace, overlayfs refuses a folder that has mounts below it. Such a folder, as / always is, is made
// anew, and each folder in it gets an overlay of its own. No socket, named pipe or device can be reached through one.
type fileCopy struct {
	scratch, root, siteFolder string
	// kinds has the file system at each mount point.
	kinds map[string]string
	// replaced has the text of files that differ from the machine's.
	replaced map[string]string
	writable []string
	layers   int
	copied   int64
}

func newFileCopy(spec hostSpec) (*fileCopy, error) {
	c := &fileCopy{scratch: spec.Folder + ".copy", siteFolder: filepath.Dir(spec.Folder), kinds: map[string]string{}, writable: spec.Writable}
	c.root = filepath.Join(c.scratch, "root")
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	for _, m := range mounts {
		c.kinds[m.Mountpoint] = m.FSType
	}
	if c.replaced, err = nameFiles(spec.Account); err != nil {
		return nil, err
	}
	if err := prepareScratch(c.scratch); err != nil {
		return nil, err
	}
	return c, mount("tmpfs", c.root, 0, "mode=755,size="+rootSize)
}

// place shows what the machine has at a path. What the caller cannot see, or has gone meanwhile, is left out.
func (c *fileCopy) place(path string) error {
	if slices.Contains(ownFolders, path) || path == c.siteFolder || !HoldsFiles(c.kinds[path]) {
		return nil
	}
	if text, ok := c.replaced[path]; ok {
		return os.WriteFile(c.root+path, []byte(text), 0o644)
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		err = c.placeFolder(path, info)
	case info.Mode().IsRegular():
		err = c.placeFile(path, info)
	case info.Mode()&fs.ModeSymlink != 0:
		err = c.placeLink(path)
	}
	if err != nil && isGone(path) {
		return nil
	}
	return err
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (c *fileCopy) placeFolder(path string, info fs.FileInfo) error {
	if err := makeLike(c.root+path, info); err != nil {
		return err
	}
	switch {
	case slices.Contains(engineFolders, path):
		return nil
	case unix.Access(path, unix.X_OK) != nil:
		return os.Chmod(c.root+path, 0)
	case c.kinds[path] == "autofs", len(namesTowards(path, slices.Collect(maps.Keys(c.kinds)))) > 0:
		return c.mirror(path)
	case slices.Contains(fatKinds, c.kinds[path]):
		return bindReadOnly(path, c.root+path)
	}
	err := c.overlay(path, info)
	// Some file systems cannot be under an overlay. One of those is no reason to refuse every run, unless it is /.
	if errors.Is(err, unix.EINVAL) && c.mountPointOf(path) != "/" {
		return nil
	}
	return err
}

// mirror places each entry of a folder, and those that it must have even if it cannot be listed.
func (c *fileCopy) mirror(folder string) error {
	names := namesTowards(folder, slices.Concat(slices.Collect(maps.Keys(c.kinds)), slices.Collect(maps.Keys(c.replaced)), c.writable))
	if c.kinds[folder] != "autofs" { // Looking at its entries would mount them all.
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := c.place(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *fileCopy) placeFile(path string, info fs.FileInfo) error {
	if info.Size() > maxCopiedFile || c.copied+info.Size() > maxCopiedBytes {
		return bindReadOnly(path, c.root+path)
	}
	source, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return os.WriteFile(c.root+path, nil, 0) // It is there, and cannot be read.
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(source, maxCopiedFile))
	if err != nil {
		return os.WriteFile(c.root+path, nil, 0)
	}
	c.copied += info.Size()
	if err := os.WriteFile(c.root+path, text, 0o600); err != nil {
		return err
	}
	return copyAttributes(c.root+path, info)
}

func (c *fileCopy) placeLink(path string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	return os.Symlink(target, c.root+path)
}

func (c *fileCopy) mountPointOf(path string) string {
	for c.kinds[path] == "" && path != "/" {
		path = filepath.Dir(path)
	}
	return path
}

// namesTowards gives the entries of a folder through which the paths lead.
func namesTowards(folder string, paths []string) (names []string) {
	for _, path := range paths {
		if rest, below := strings.CutPrefix(path, strings.TrimSuffix(folder, "/")+"/"); below && rest != "" {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return names
}

func makeLike(folder string, info fs.FileInfo) error {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	return copyAttributes(folder, info)
}

func copyAttributes(path string, info fs.FileInfo) error {
	owner := info.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(owner.Uid), int(owner.Gid)) // An ordinary user can give nothing away, and keeps it.
	return errors.Join(os.Chmod(path, info.Mode()), os.Chtimes(path, info.ModTime(), info.ModTime()))
}
