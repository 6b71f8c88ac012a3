package pillar

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
)

// Cache says where a master keeps its minions' data.
type Cache struct {
	// Dir is the cachedir, which need not exist yet. Root is a folder above it that does.
	Root, Dir string
	// Virtual holds the prefixes of virtual minions' ids. Their pillar is learned as they get it.
	Virtual []string
	// VirtualIDs has those that take their ids from a user's site.
	VirtualIDs map[string]bool
}

// Watcher reads each pillar as a master stores it, since the next one for that minion takes its place.
// It uses inotify directly, to be able to tell when it has caught up.
type Watcher struct {
	cache   Cache
	learner *Learner
	fd      int

	mu      sync.Mutex
	closed  bool
	folders map[int32]string
	files   map[string]*storedPillar
}

// storedPillar is what was last read of one file.
type storedPillar struct {
	info   os.FileInfo
	digest uint64
	// announced is set once the event for that version has come.
	announced bool
	// varies is set if two versions had different values, and missed if one was replaced before it was read.
	varies, missed bool
}

// Watch follows a cache until ctx ends.
func Watch(ctx context.Context, cache Cache, learner *Learner) (*Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	w := &Watcher{cache: cache, learner: learner, fd: fd, folders: map[int32]string{}, files: map[string]*storedPillar{}}
	w.enter(cache.Root)
	file := os.NewFile(uintptr(fd), "inotify")
	conn, err := file.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go func() {
		// This waits for more each time that the function returns false, and ends when the file is closed.
		_ = conn.Read(func(uintptr) bool {
			w.CatchUp()
			return false
		})
	}()
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		w.closed = true
		w.mu.Unlock()
		_ = file.Close()
	})
	return w, nil
}

// CatchUp returns once all that the master has stored so far has been read.
func (w *Watcher) CatchUp() {
	w.mu.Lock()
	defer w.mu.Unlock()
	var buffer [16 << 10]byte
	for !w.closed {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil {
			return
		}
		for events := buffer[:n]; len(events) > 0; {
			var event unix.InotifyEvent
			_, _ = binary.Decode(events, binary.NativeEndian, &event) // The kernel gives whole events.
			end := unix.SizeofInotifyEvent + int(event.Len)
			w.handle(event, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
			events = events[end:]
		}
	}
}

func (w *Watcher) handle(event unix.InotifyEvent, name string) {
	path := filepath.Join(w.folders[event.Wd], name)
	switch {
	case event.Mask&unix.IN_Q_OVERFLOW != 0:
		w.doubt("the master's cache changed faster than it could be read")
	case event.Mask&unix.IN_ISDIR != 0:
		w.enter(path)
	case event.Mask&(unix.IN_MOVED_TO|unix.IN_CLOSE_WRITE) != 0:
		w.read(path, true)
	}
}

func (w *Watcher) doubt(why string) { w.learner.Merge(Findings{Doubt: why}) }

// enter watches a folder if pillar may come to lie below it, and reads what is there already.
func (w *Watcher) enter(folder string) {
	if !w.leadsToPillar(folder) {
		return
	}
	wd, err := unix.InotifyAddWatch(w.fd, folder, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_CLOSE_WRITE)
	if err != nil {
		w.doubt("the master's cache could not be watched: " + err.Error())
		return
	}
	w.folders[int32(wd)] = folder
	entries, _ := os.ReadDir(folder) // What it leaves out, the minion's absence from Cached tells.
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); entry.IsDir() {
			w.enter(path)
		} else {
			w.read(path, false)
		}
	}
}

func (w *Watcher) leadsToPillar(folder string) bool {
	minions := filepath.Join(w.cache.Dir, release.MinionsBank)
	if filepath.Dir(folder) == minions {
		return !w.isVirtual(filepath.Base(folder))
	}
	return folder == filepath.Join(w.cache.Dir, release.PillarBank) || strings.HasPrefix(minions+"/", folder+"/")
}

func (w *Watcher) isVirtual(id string) bool {
	return w.cache.VirtualIDs[id] || slices.ContainsFunc(w.cache.Virtual, func(prefix string) bool {
		number, ok := strings.CutPrefix(id, prefix)
		return ok && len(number) >= 5 && strings.Trim(number, "0123456789") == ""
	})
}

// ownerOf names the real minion whose pillar a file holds, if it holds one.
func (w *Watcher) ownerOf(path string) (id string, inBank bool) {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if name == release.MinionDataFile && filepath.Dir(folder) == filepath.Join(w.cache.Dir, release.MinionsBank) {
		return filepath.Base(folder), false
	}
	key, isEntry := strings.CutSuffix(name, ".p")
	id, _, _ = strings.Cut(key, ":")
	if !isEntry || folder != filepath.Join(w.cache.Dir, release.PillarBank) || w.isVirtual(id) {
		return "", false
	}
	return id, true
}

func (w *Watcher) read(path string, announced bool) {
	id, inBank := w.ownerOf(path)
	if id == "" {
		return
	}
	pillar, info, err := readStored(path)
	if err != nil {
		if announced {
			w.doubt("the pillar of " + id + " could not be read from the master's cache")
		}
		return
	}
	if !inBank {
		pillar, _ = pillar.At("pillar").(*value.Map)
	}
	values := Leaves(pillar)
	w.learner.take(pillar, values)
	w.learner.Merge(Findings{Cached: []string{id}, Stored: values, CachesAll: inBank})
	now := &storedPillar{info: info, announced: announced, digest: maphash.String(seed, strings.Join(slices.Sorted(slices.Values(values)), "\x00"))}
	if last := w.files[path]; last != nil {
		same := os.SameFile(last.info, info) && last.info.ModTime().Equal(info.ModTime())
		now.varies, now.missed = last.varies || last.digest != now.digest, last.missed || same && last.announced && announced
	}
	w.files[path] = now
	if now.varies && now.missed {
		w.doubt("the pillar of " + id + " changed faster than it could be read")
	}
}

func readStored(path string) (*value.Map, os.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	var packed bytes.Buffer
	if _, err := packed.ReadFrom(file); err != nil {
		return nil, nil, err
	}
	data, err := value.Unpack(packed.Bytes())
	stored, ok := data.(*value.Map)
	if err == nil && !ok {
		err = errors.New("not a mapping")
	}
	return stored, info, err
}
