package runtime

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/sys/mountinfo"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
)

// endpoints finds the sockets and named pipes in borrowed folders, which a read-only mount leaves open. It searches
// each folder once for a site, and not those of the system, where the file system's standard puts none.
type endpoints struct {
	mu    sync.Mutex
	below map[string][]string
}

// covers gives the mounts that hide them.
func (e *endpoints) covers(borrowed []mount.Mount) (covers []mount.Mount) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range borrowed {
		_, searched := e.below[m.Source]
		system := slices.Contains(systemFolders, m.Source) || filepath.Dir(m.Source) == "/usr" && m.Source != confine.Local
		if !searched && !system {
			e.below[m.Source] = findEndpoints(m.Source)
		}
		for _, path := range e.below[m.Source] {
			cover := readOnly("/dev/null", filepath.Join(m.Target, path))
			if !slices.ContainsFunc(covers, func(known mount.Mount) bool { return known.Target == cover.Target }) {
				covers = append(covers, cover)
			}
		}
	}
	return covers
}

// findEndpoints gives paths relative to the folder.
func findEndpoints(folder string) (found []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What the user cannot list, they did not put there.
		}
		if entry.IsDir() && path != "." && isMountPoint(filepath.Join(folder, path)) {
			return fs.SkipDir
		} else if isEndpoint(entry.Type()) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func isEndpoint(mode fs.FileMode) bool { return mode&(fs.ModeSocket|fs.ModeNamedPipe) != 0 }

func isMountPoint(path string) bool {
	mounted, _ := mountinfo.Mounted(path)
	return mounted
}
