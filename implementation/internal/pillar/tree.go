package pillar

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/internal/render"
	"github.com/saltsim/saltsim/implementation/value"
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
}

func rootsFor(option any, pillarenv, saltenv string) *roots {
	r := &roots{folders: map[string][]string{}}
	configured, ok := option.(*value.Map)
	if !ok {
		return r
	}
	wanted := "base"
	if pillarenv != "" {
		wanted = pillarenv
	} else if saltenv != "" {
		wanted = saltenv
	}
	for key, listed := range configured.All() {
		env := pyval.Str(key)
		dynamic := env == anyEnv
		if dynamic {
			// The name comes from the minion, and becomes part of a path.
			if configured.Has(wanted) || !filepath.IsLocal(wanted) || path.Clean(wanted) != wanted || wanted == "." {
				continue
			}
			env = wanted
		}
		if env == "base" {
			r.envs = slices.Insert(r.envs, 0, env)
		} else {
			r.envs = append(r.envs, env)
		}
		for _, item := range asList(listed) {
			folder := pyval.Str(item)
			folders := []string{folder}
			if dynamic {
				folders[0] = strings.ReplaceAll(folder, anyEnv, env)
			} else if pyval.HasGlob(folder) {
				folders, _ = filepath.Glob(folder)
			}
			r.folders[env] = append(r.folders[env], folders...)
		}
	}
	return r
}

func asList(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

func (r *roots) Envs() []string { return r.envs }

// Load follows symbolic links, which only the operator can make, but not a path that climbs out of a root:
// names of SLS files are often built from grains.
func (r *roots) Load(_ context.Context, file, env string) ([]byte, error) {
	file = strings.TrimLeft(file, "/")
	if !filepath.IsLocal(file) || strings.ContainsRune(file, 0) {
		return nil, fs.ErrNotExist
	}
	for _, folder := range r.folders[env] {
		content, err := os.ReadFile(filepath.Join(folder, file))
		if !isAbsent(err) {
			return content, err
		}
	}
	return nil, fs.ErrNotExist
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) ||
		errors.Is(err, syscall.ENAMETOOLONG)
}

func (r *roots) List(_ context.Context, env string) ([]string, error) {
	var files []string
	for _, folder := range r.folders[env] {
		if err := walk(folder, "", nil, &files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// walk follows links to folders, except to one that it is already in.
func walk(root, dir string, parents []fs.FileInfo, files *[]string) error {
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
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() {
			*files = append(*files, name)
		} else if entry.Name() != ".git" {
			if err := walk(root, name, append(parents, info), files); err != nil {
				return err
			}
		}
	}
	return nil
}
