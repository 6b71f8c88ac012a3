package wheel

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/value"
)

type envArgs struct {
	Saltenv string `arg:"saltenv" default:"base"`
}

type pathArgs struct {
	Path string `arg:"path,required"`
	envArgs
}

type writeArgs struct {
	Data string `arg:"data,required"`
	pathArgs
	Index int `arg:"index"`
}

// roots is file_roots or pillar_roots. No path or symlink leads out of one of its folders.
type roots func(*config.Master) config.Roots

func rootFunctions(module string, r roots) []*function.Func[*keys] {
	return []*function.Func[*keys]{
		function.New(module+".find", "List the folders' copies of a file, each as txt or bin.", func(_ context.Context, k *keys, a pathArgs) ([]any, error) {
			return r.eachCopy(k, a, func(content []byte) any { return map[bool]string{true: "txt", false: "bin"}[isText(content)] })
		}),
		function.New(module+".read", "Return the text of each copy of a file.", func(_ context.Context, k *keys, a pathArgs) ([]any, error) {
			return r.eachCopy(k, a, func(content []byte) any {
				if isText(content) {
					return string(content)
				}
				return nil
			})
		}),
		function.New(module+".list_env", "Return the tree of each folder of an environment.", func(_ context.Context, k *keys, a envArgs) (*value.Map, error) {
			return r.trees(k, a.Saltenv), nil
		}),
		function.New(module+".list_roots", "Return the trees of every environment.", func(_ context.Context, k *keys, _ function.NoArgs) (*value.Map, error) {
			all := value.NewMap()
			for _, root := range r(k.config) {
				all.Set(root.Env, []any{r.trees(k, root.Env)})
			}
			return all, nil
		}),
		function.New(module+".write", "Write a file in one of an environment's folders.", r.write),
	}
}

func (r roots) folders(k *keys, env string) (folders []string, known bool) {
	all := r(k.config)
	if at := slices.IndexFunc(all, func(root config.Root) bool { return root.Env == env }); at >= 0 {
		return all[at].Dirs, true
	}
	return nil, false
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

// eachCopy maps the path of each copy to what describe makes of it, unless that is nil.
func (r roots) eachCopy(k *keys, a pathArgs, describe func(content []byte) any) ([]any, error) {
	found := []any{}
	folders, _ := r.folders(k, a.Saltenv)
	for _, folder := range folders {
		path := filepath.Join(folder, a.Path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(a.Path) || !fileserver.Within([]string{folder}, path) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if description := describe(content); description != nil {
			found = append(found, value.NewMap(path, description))
		}
	}
	return found, nil
}

func (r roots) trees(k *keys, env string) *value.Map {
	trees := value.NewMap()
	folders, _ := r.folders(k, env)
	for _, folder := range folders {
		trees.Set(folder, treeOf(folder))
	}
	return trees
}

func treeOf(folder string) *value.Map {
	tree := value.NewMap()
	entries, _ := os.ReadDir(folder) // as in Salt, a folder that cannot be read is empty
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() {
			tree.Set(entry.Name(), treeOf(path))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			tree.Set(entry.Name(), value.NewMap())
		} else {
			tree.Set(entry.Name(), "f")
		}
	}
	return tree
}

func (r roots) write(_ context.Context, k *keys, a writeArgs) (string, error) {
	folders, known := r.folders(k, a.Saltenv)
	switch {
	case !known:
		return fmt.Sprintf("Named environment %s is not present", a.Saltenv), nil
	case a.Index < 0 || a.Index >= len(folders):
		return fmt.Sprintf("Specified index %d in environment %s is not present", a.Index, a.Saltenv), nil
	case filepath.IsAbs(a.Path):
		return fmt.Sprintf("The path passed in %s is not relative to the environment %s", a.Path, a.Saltenv), nil
	case !filepath.IsLocal(a.Path):
		return "Invalid path: " + a.Path, nil
	}
	if err := os.MkdirAll(folders[a.Index], 0o755); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(folders[a.Index])
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(a.Path), 0o755); err != nil {
		return "", err
	}
	// A minion never gets half a file, and one that holds secrets keeps its mode.
	mode, staged := fs.FileMode(0o644), filepath.Join(filepath.Dir(a.Path), ".wheel-"+rand.Text())
	if info, err := root.Stat(a.Path); err == nil {
		mode = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err = root.WriteFile(staged, []byte(a.Data), mode); err == nil {
		err = root.Rename(staged, a.Path)
	}
	if err != nil {
		_ = root.Remove(staged) // it may never have been made
	}
	return "Wrote data to file " + filepath.Join(folders[a.Index], a.Path), err
}
