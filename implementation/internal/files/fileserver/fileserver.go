// Package fileserver serves salt:// files from folders, for the master and for
// a masterless minion. No path, environment name or symlink leads outside them.
package fileserver

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// anyEnv is the environment name that stands for every name not listed.
const anyEnv = "__env__"

// Backend is a source of files: folders for each environment.
type Backend interface {
	Name() string
	Envs() []string
	// Folders returns an environment's present folders, in the order of search.
	Folders(env string) []string
}

// Roots is the back end of fixed folders.
type Roots config.Roots

// Options configure a Server.
type Options struct {
	config.Files
	// HashType names the hash of served files; empty means sha256.
	HashType string
	// ChunkSize is the most that one request returns; 0 means 1 MiB.
	ChunkSize int
	// Backends are searched in order; nil means FileRoots alone.
	Backends []Backend
}

// Server is a file server. It is safe for concurrent use.
type Server struct {
	options Options
	ignore  []*pyval.Pattern

	mu       sync.Mutex
	listings map[string]*cachedListing
	hashes   map[string]cachedHash
	warned   map[string]bool
}

// File is a file that the server has.
type File struct {
	// Path is where the file lies on this machine, and Rel its salt:// path.
	Path, Rel string
	Backend   string
	Info      fs.FileInfo
}

// New returns a server. It touches nothing on disk.
func New(options Options) (*Server, error) {
	if options.Backends == nil {
		options.Backends = []Backend{Roots(options.FileRoots)}
	}
	if options.HashType == "" {
		options.HashType = "sha256"
	}
	if options.ChunkSize <= 0 {
		options.ChunkSize = 1 << 20
	}
	s := &Server{
		options: options, listings: map[string]*cachedListing{},
		hashes: map[string]cachedHash{}, warned: map[string]bool{},
	}
	for _, text := range options.FileIgnoreRegex {
		pattern, err := pyval.Regexp(text, 0)
		if err != nil {
			return nil, fmt.Errorf("option file_ignore_regex: %w", err)
		}
		s.ignore = append(s.ignore, pattern)
	}
	return s, nil
}

// Envs returns the names of the environments, sorted.
func (s *Server) Envs() []string {
	envs := []string{}
	for _, backend := range s.options.Backends {
		envs = append(envs, backend.Envs()...)
	}
	slices.Sort(envs)
	return slices.Compact(envs)
}

// Name is the back end's name in fileserver_backend.
func (Roots) Name() string { return "roots" }

// Envs lists the environments.
func (roots Roots) Envs() (envs []string) {
	for _, root := range roots {
		envs = append(envs, root.Env)
	}
	return envs
}

// Folders returns the folders of an environment, or else those of __env__.
func (roots Roots) Folders(env string) []string {
	var wildcard []string
	for _, root := range roots {
		switch root.Env {
		case env:
			return root.Dirs
		case anyEnv:
			wildcard = root.Dirs
		}
	}
	if env == "" || env[0] == '.' || strings.ContainsAny(env, "/\\\x00") {
		return nil
	}
	dirs := make([]string, len(wildcard))
	for i, dir := range wildcard {
		dirs[i] = strings.ReplaceAll(dir, anyEnv, env)
	}
	return dirs
}

// Find returns the first file at path in an environment. The error is
// fs.ErrNotExist also for a file that is ignored or out of bounds.
func (s *Server) Find(env, path string) (File, error) {
	missing := &fs.PathError{Op: "find", Path: "salt://" + path, Err: fs.ErrNotExist}
	if !filepath.IsLocal(path) {
		return File{}, missing
	}
	rel := filepath.Clean(path)
	if s.ignored(rel) {
		return File{}, missing
	}
	for _, backend := range s.options.Backends {
		for _, dir := range backend.Folders(env) {
			full := filepath.Join(dir, rel)
			info, err := os.Stat(full)
			if err == nil && info.Mode().IsRegular() && !s.ignored(full) && s.inBounds(backend, dir, full) {
				return File{Path: full, Rel: rel, Backend: backend.Name(), Info: info}, nil
			}
		}
	}
	return File{}, missing
}

func (s *Server) ignored(path string) bool {
	return slices.ContainsFunc(s.options.FileIgnoreGlob, func(glob string) bool { return pyval.Fnmatch(path, glob) }) ||
		slices.ContainsFunc(s.ignore, func(pattern *pyval.Pattern) bool {
			found, err := pattern.Search(path)
			return found != nil || err != nil
		})
}
