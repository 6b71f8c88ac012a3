package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
)

// Tree holds top and SLS files by environment.
type Tree interface {
	render.Loader
	// Envs lists the environments, in the order in which their top files apply.
	Envs() []string
	// List returns the path of every file in an environment. It is called only to expand a wildcard.
	List(ctx context.Context, env string) ([]string, error)
}

// anyEnv, as an environment of pillar_roots and in its paths, stands for the one that a minion asks for.
const anyEnv = "__env__"

// roots is the Tree of the option pillar_roots.
type roots struct {
	envs    []string
	folders map[string][]string
	// bounds holds every folder into which a symlink may lead.
	bounds []string
}

// Folders returns the Tree of one environment that lies in folders. Symlinks lead only into those and into linked.
func Folders(env string, folders []string, linked ...string) Tree {
	return &roots{envs: []string{env}, folders: map[string][]string{env: folders}, bounds: slices.Concat(folders, linked)}
}

func rootsFor(cfg *config.Daemon, pillarenv, saltenv string) *roots {
	r := &roots{folders: map[string][]string{}, bounds: slices.Clone(cfg.SymlinkRoots)}
	wanted := "base"
	if pillarenv != "" {
		wanted = pillarenv
	} else if saltenv != "" {
		wanted = saltenv
	}
	hasOwnRoots := slices.ContainsFunc(cfg.PillarRoots, func(root config.Root) bool { return root.Env == wanted })
	for _, root := range cfg.PillarRoots {
		env := root.Env
		dynamic := env == anyEnv
		if dynamic {
			// The name comes from the minion, and becomes part of a path.
			if hasOwnRoots || !filepath.IsLocal(wanted) || path.Clean(wanted) != wanted || wanted == "." {
				continue
			}
			env = wanted
		}
		if env == "base" {
			r.envs = slices.Insert(r.envs, 0, env)
		} else {
			r.envs = append(r.envs, env)
		}
		for _, folder := range root.Patterns {
			folders := []string{folder}
			if dynamic {
				folders[0] = strings.ReplaceAll(folder, anyEnv, env)
			} else if pyval.HasGlob(folder) {
				folders, _ = filepath.Glob(folder)
			}
			r.folders[env] = append(r.folders[env], folders...)
			r.bounds = append(r.bounds, folders...)
		}
	}
	return r
}

func (r *roots) Envs() []string { return r.envs }

// Load follows no path that climbs out of a root: names of SLS files are often built from grains.
func (r *roots) Load(_ context.Context, file, env string) ([]byte, error) {
	file = strings.TrimLeft(file, "/")
	if !filepath.IsLocal(file) || strings.ContainsRune(file, 0) {
		return nil, fs.ErrNotExist
	}
	for _, folder := range r.folders[env] {
		full := filepath.Join(folder, file)
		info, err := os.Stat(full)
		if isAbsent(err) || err == nil && info.IsDir() {
			continue
		}
		if err == nil {
			err = r.confine(full)
		}
		if err != nil {
			return nil, err
		}
		return os.ReadFile(full)
	}
	return nil, fs.ErrNotExist
}

// confine fails, rather than call a file absent, because a pillar must not silently lack a part.
func (r *roots) confine(path string) error {
	if fileserver.Within(r.bounds, path) {
		return nil
	}
	return fmt.Errorf("%s leaves the pillar's folders by a symlink; for pillar_roots, fileserver_symlink_roots can allow that", path)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// List goes on past a folder that it cannot list, and returns the other files along with the error.
func (r *roots) List(_ context.Context, env string) (files []string, err error) {
	for _, folder := range r.folders[env] {
		err = errors.Join(err, r.walk(folder, "", nil, &files))
	}
	return files, err
}

// walk follows links to folders, except to one that it is already in.
func (r *roots) walk(root, dir string, parents []fs.FileInfo, files *[]string) error {
	info, err := os.Stat(filepath.Join(root, dir))
	switch {
	case isAbsent(err) || errors.Is(err, syscall.ELOOP):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		*files = append(*files, dir)
		return nil
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	}
	if err := r.confine(filepath.Join(root, dir)); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(root, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() {
			*files = append(*files, name)
		} else if entry.Name() != ".git" {
			err = errors.Join(err, r.walk(root, name, append(parents, info), files))
		}
	}
	return err
}
