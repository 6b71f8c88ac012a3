package fileserver

import (
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path, with its symlinks resolved, lies in one of dirs.
func Within(dirs []string, path string) bool {
	resolved, err := resolve(path)
	return err == nil && slices.ContainsFunc(dirs, func(dir string) bool { return contains(dir, resolved) })
}

// inBounds reports whether path, which lies under dir by name, really is in a
// folder that is served or that fileserver_symlink_roots allows.
func (s *Server) inBounds(backend Backend, dir, path string) bool {
	resolved, err := resolve(path)
	if err != nil {
		return false
	}
	if contains(dir, resolved) {
		return true
	}
	allowed := slices.Clone(s.options.SymlinkRoots)
	roots, _ := backend.(Roots) // a link in a git repository stays in its own tree
	for _, root := range roots {
		allowed = append(allowed, root.Dirs...)
	}
	if s.options.FollowSymlinks && Within(allowed, resolved) {
		return true
	}
	s.warnOnce(path, resolved)
	return false
}

func (s *Server) warnOnce(path, resolved string) {
	s.mu.Lock()
	first := !s.warned[resolved] && len(s.warned) < maxCached
	if first {
		s.warned[resolved] = true
	}
	s.mu.Unlock()
	if first {
		slog.Warn("Not serving a symlink that leaves the file roots; fileserver_symlink_roots can allow its folder",
			"link", path, "target", resolved)
	}
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	resolved, linkErr := filepath.EvalSymlinks(absolute)
	return resolved, errors.Join(err, linkErr)
}

// contains reports whether a resolved path is dir or lies under it.
func contains(dir, resolved string) bool {
	under := func(dir string) bool {
		return resolved == dir || strings.HasPrefix(resolved, strings.TrimSuffix(dir, "/")+"/")
	}
	if dir == "" {
		return false
	}
	if under(dir) {
		return true
	}
	realDir, err := resolve(dir)
	return err == nil && under(realDir)
}
