package fileserver

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// maxCached bounds each of the server's caches; a full one starts afresh.
const maxCached = 100_000

// maxEnvName bounds the names, chosen by minions, under which listings are cached.
const maxEnvName = 255

// listingReuse is how long a listing is reused, as a multiple of the time it
// took to make. Small trees are thus always fresh, and walking a large one takes
// at most a twentieth of a core.
const listingReuse = 20

// Listing is the contents of an environment. Its slices are sorted and shared:
// do not change them.
type Listing struct {
	Files, Dirs, EmptyDirs []string
	// Links maps each symlink to its target as written.
	Links map[string]string
}

type cachedListing struct {
	sync.Mutex
	listing *Listing
	expires time.Time
}

// List returns the contents of an environment; an unknown one is empty.
func (s *Server) List(env string) *Listing {
	if len(env) > maxEnvName {
		return &Listing{}
	}
	s.mu.Lock()
	cached := s.listings[env]
	if cached == nil {
		if len(s.listings) >= maxCached/100 {
			clear(s.listings)
		}
		cached = &cachedListing{}
		s.listings[env] = cached
	}
	s.mu.Unlock()

	cached.Lock()
	defer cached.Unlock()
	if start := time.Now(); !start.Before(cached.expires) {
		cached.listing = s.walkEnv(env)
		cached.expires = time.Now().Add(min(listingReuse*time.Since(start), s.options.FileListMaxAge))
	}
	return cached.listing
}

// ClearCache forgets every listing.
func (s *Server) ClearCache() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.listings)
}

func (s *Server) walkEnv(env string) *Listing {
	listing := &Listing{Links: map[string]string{}}
	for _, backend := range s.options.Backends {
		for _, dir := range backend.Folders(env) {
			if info, err := os.Stat(dir); err == nil {
				w := walker{server: s, backend: backend, root: dir, listing: listing}
				w.walk("", []fs.FileInfo{info})
			}
		}
	}
	for _, paths := range []*[]string{&listing.Files, &listing.Dirs, &listing.EmptyDirs} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return listing
}

type walker struct {
	server  *Server
	backend Backend
	root    string
	listing *Listing
}

// walk lists the folder rel. above holds it and its parents, to stop at a symlink loop.
func (w *walker) walk(rel string, above []fs.FileInfo) {
	entries, err := os.ReadDir(filepath.Join(w.root, rel))
	if err == nil && len(entries) == 0 && rel != "" {
		w.listing.EmptyDirs = append(w.listing.EmptyDirs, rel)
	}
	for _, entry := range entries {
		path := filepath.Join(rel, entry.Name())
		full := filepath.Join(w.root, path)
		isLink := entry.Type()&fs.ModeSymlink != 0
		if w.server.ignored(path) || isLink && !w.admitLink(path, full) {
			continue
		}
		if entry.Type().IsRegular() {
			w.listing.Files = append(w.listing.Files, path)
			continue
		}
		switch info, err := os.Stat(full); {
		case err != nil:
		case info.Mode().IsRegular():
			w.listing.Files = append(w.listing.Files, path)
		case info.IsDir():
			w.listing.Dirs = append(w.listing.Dirs, path)
			loops := slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
			if !loops && (!isLink || w.server.options.FollowSymlinks) {
				w.walk(path, append(above, info))
			}
		}
	}
}

// admitLink records a symlink and reports whether what it leads to is served.
func (w *walker) admitLink(path, full string) bool {
	options := w.server.options
	target, err := os.Readlink(full)
	if err != nil || options.IgnoreSymlinks {
		return false
	}
	resolved, err := resolve(full)
	if _, known := w.listing.Links[path]; !known && (!options.FollowSymlinks || err == nil && contains(w.root, resolved)) {
		w.listing.Links[path] = target
	}
	return w.server.inBounds(w.backend, w.root, full)
}
