// Package cp is Salt's cp module: moving files between the file server and the minion.
package cp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("cp.cache_file", "Fetch a file into the cache and return its path there, or False.", cacheFile),
		function.New("cp.cache_files", "Fetch several files into the cache.", cacheFiles),
		function.New("cp.cache_dir", "Fetch everything under a salt:// folder into the cache.", cacheDir),
		function.New("cp.cache_master", "Fetch every file of an environment into the cache.", cacheMaster),
		function.New("cp.cache_local_file", "Copy a local file into the cache.", cacheLocalFile),
		function.New("cp.cache_dest", "Return where the cache would keep a URL.", cacheDest),
		function.New("cp.is_cached", "Return the path of a file's cached copy, or an empty string.", isCached),
		function.New("cp.get_file", "Copy a file from the file server to dest.", getFile),
		function.New("cp.get_dir", "Copy a folder from the file server into dest.", getDir),
		function.New("cp.get_url", "Copy a URL to dest, or return its contents if dest is None.", getURL),
		function.New("cp.get_file_str", "Return the contents of a file, or False.", getFileText),
		function.New("cp.get_template", "Render a file from the file server to dest.", getTemplate),
		function.New("cp.hash_file", "Return the hash of a served or local file.", hashFile),
		function.New("cp.stat_file", "Return the mode of a served or local file.", statFile),
		function.New("cp.envs", "List the file server's environments.", envs),
		function.New("cp.list_master", "List the files of an environment.", lister((*fileclient.Client).List)),
		function.New("cp.list_master_dirs", "List the folders of an environment.", lister((*fileclient.Client).Dirs)),
		function.New("cp.list_master_symlinks", "Map the symbolic links of an environment to their targets.", lister((*fileclient.Client).Symlinks)),
		function.New("cp.list_states", "List the SLS names of an environment.", listStates),
		function.New("cp.list_minion", "List the cached files.", listMinion),
		function.New("cp.push", "Send a file to the master, which needs file_recv.", push),
		function.New("cp.push_dir", "Send the files under a folder to the master.", pushDir),
		execution.Plain("cp.recv", "Store small files sent by salt-cp.", receive),
		function.New("cp.recv_chunked", "Store one piece of a file sent by salt-cp --chunked.", receiveChunk),
	}
}

type pathArgs struct {
	Path    string `arg:"path,required"`
	Saltenv string `arg:"saltenv"`
}

type envArgs struct {
	Saltenv string `arg:"saltenv"`
}

type listArgs struct {
	envArgs
	Prefix string `arg:"prefix"`
}

// orMissing turns a file that does not exist into the value by which Salt says so.
func orMissing(result any, err error, missing any) (any, error) {
	if _, ok := errors.AsType[*fileclient.NotFoundError](err); ok {
		return missing, nil
	}
	return result, err
}

func envs(ctx context.Context, env *execution.Env, _ function.NoArgs) ([]string, error) {
	return env.Files().Envs(ctx)
}

func lister[R any](list func(*fileclient.Client, context.Context, string, string) (R, error)) func(context.Context, *execution.Env, listArgs) (R, error) {
	return func(ctx context.Context, env *execution.Env, a listArgs) (R, error) {
		return list(env.Files(), ctx, env.Saltenv(a.Saltenv), a.Prefix)
	}
}

func listStates(ctx context.Context, env *execution.Env, a envArgs) ([]string, error) {
	files, err := env.Files().List(ctx, env.Saltenv(a.Saltenv), "")
	states := []string{}
	for _, file := range files {
		if name, ok := strings.CutSuffix(file, ".sls"); ok {
			states = append(states, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(states)
	return slices.Compact(states), err
}

func listMinion(_ context.Context, env *execution.Env, a envArgs) ([]string, error) {
	cache := env.Config().CacheDir
	files := append(filesUnder(filepath.Join(cache, "files", env.Saltenv(a.Saltenv))), filesUnder(filepath.Join(cache, "localfiles"))...)
	slices.Sort(files)
	return files, nil
}

func filesUnder(dir string) []string {
	files := []string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

func hashFile(ctx context.Context, env *execution.Env, a pathArgs) (any, error) {
	if strings.HasPrefix(a.Path, fileclient.Scheme) {
		info, err := env.Files().Stat(ctx, a.Path, env.Saltenv(a.Saltenv))
		return orMissing(value.NewMap("hash_type", info.HashType, "hsum", info.Hash), err, "")
	}
	sum, err := fileclient.HashFile(a.Path, env.Config().HashType)
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	return value.NewMap("hsum", sum, "hash_type", env.Config().HashType), err
}

func statFile(ctx context.Context, env *execution.Env, a struct {
	pathArgs
	Octal bool `arg:"octal" default:"true"`
}) (any, error) {
	var local syscall.Stat_t
	if strings.HasPrefix(a.Path, fileclient.Scheme) {
		info, err := env.Files().Stat(ctx, a.Path, env.Saltenv(a.Saltenv))
		if err != nil {
			return orMissing(nil, err, nil)
		}
		local.Mode = info.Mode
	} else if syscall.Stat(a.Path, &local) != nil {
		return nil, nil
	}
	if a.Octal {
		return fmt.Sprintf("%04o", local.Mode&0o7777), nil
	}
	return int64(local.Mode), nil
}
