package cp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

type destArgs struct {
	Path string `arg:"path,required"`
	Dest string `arg:"dest,required"`
}

// transferArgs end the parameters of get_file and get_dir. Compression would only change how the bytes travel.
type transferArgs struct {
	Template string     `arg:"template"`
	Gzip     any        `arg:"gzip"`
	Extra    *value.Map `arg:"**kwargs"`
}

func getFile(ctx context.Context, env *execution.Env, a struct {
	destArgs
	envArgs
	Makedirs bool `arg:"makedirs"`
	transferArgs
}) (any, error) {
	if err := RenderInPlace(ctx, env, a.Template, a.Saltenv, &a.Path, &a.Dest); err != nil {
		return nil, fmt.Errorf("Failed to render file path with error: %w", err)
	}
	local, err := env.Files().CacheFile(ctx, a.Path, env.Saltenv(a.Saltenv))
	if err != nil {
		return orMissing(nil, err, "")
	}
	return copyOut(local, a.Dest, a.Makedirs)
}

func getDir(ctx context.Context, env *execution.Env, a struct {
	destArgs
	envArgs
	transferArgs
}) ([]string, error) {
	if err := RenderInPlace(ctx, env, a.Template, a.Saltenv, &a.Path, &a.Dest); err != nil {
		return nil, fmt.Errorf("Failed to render file path with error: %w", err)
	}
	root, saltenv, err := fileclient.ParseURL(a.Path, env.Saltenv(a.Saltenv))
	if err != nil {
		return nil, err
	}
	place := func(file string) string {
		return filepath.Join(a.Dest, strings.TrimPrefix(file, filepath.Dir(root)+"/"))
	}
	files, _, err := env.Files().ListUnder(ctx, a.Path, saltenv)
	if err != nil {
		return nil, err
	}
	copied, err := makeEmptyDirs(ctx, env, a.Path, saltenv, place)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		local, err := env.Files().CacheFile(ctx, fileclient.Scheme+file, saltenv)
		if err == nil {
			_, err = copyOut(local, place(file), true)
		}
		if err != nil {
			return nil, err
		}
		copied = append(copied, place(file))
	}
	slices.Sort(copied)
	return append([]string{}, copied...), nil
}

func getURL(ctx context.Context, env *execution.Env, a struct {
	Path string `arg:"path,required"`
	Dest any    `arg:"dest" default:""`
	envArgs
	Makedirs   bool   `arg:"makedirs"`
	SourceHash string `arg:"source_hash"`
}) (any, error) {
	source := pathArgs{a.Path, a.Saltenv}
	dest, isPath := a.Dest.(string)
	if !isPath {
		return getFileText(ctx, env, source)
	}
	cached, err := cacheFile(ctx, env, cacheArgs{pathArgs: source, SourceHash: a.SourceHash, VerifySSL: true})
	if local, ok := cached.(string); ok && err == nil {
		return copyOut(local, dest, a.Makedirs)
	}
	return cached, err
}

func getFileText(ctx context.Context, env *execution.Env, a pathArgs) (any, error) {
	contents, err := env.Files().Read(ctx, a.Path, env.Saltenv(a.Saltenv))
	if !utf8.Valid(contents) {
		return contents, nil
	}
	return orMissing(string(contents), err, false)
}

func getTemplate(ctx context.Context, env *execution.Env, a struct {
	destArgs
	Template string `arg:"template" default:"jinja"`
	envArgs
	Makedirs  bool       `arg:"makedirs"`
	Variables *value.Map `arg:"**kwargs"`
}) (any, error) {
	saltenv := env.Saltenv(a.Saltenv)
	text, err := env.Files().Read(ctx, a.Path, saltenv)
	if err != nil {
		return orMissing(nil, err, "")
	}
	rendered, err := Render(ctx, env, Template{Engine: a.Template, Name: a.Path, Text: text, Saltenv: saltenv, Variables: a.Variables})
	if err != nil {
		return nil, err
	}
	if a.Dest == "" {
		inside := filepath.Clean("/" + strings.TrimPrefix(a.Path, fileclient.Scheme))
		a.Dest, a.Makedirs = filepath.Join(env.Config().CacheDir, "extrn_files", saltenv, inside), true
	}
	if !a.Makedirs && !hostinfo.Exists(filepath.Dir(a.Dest)) {
		return "", nil
	}
	return a.Dest, atomicfile.Write(a.Dest, rendered, 0o600)
}

// copyOut copies a cached file to dest, which may be a folder, and returns where it is. An empty dest
// means the cache itself, and a missing folder gives false. An existing file keeps its owner and mode.
func copyOut(cached, dest string, makedirs bool) (any, error) {
	if dest == "" {
		return cached, nil
	}
	if info, err := os.Stat(dest); strings.HasSuffix(dest, "/") || err == nil && info.IsDir() {
		dest = filepath.Join(dest, filepath.Base(cached))
	}
	if !makedirs && !hostinfo.Exists(filepath.Dir(dest)) {
		return false, nil
	}
	source, err := os.Open(cached)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return dest, replaceFile(dest, source)
}

// replaceFile swaps in new contents atomically, following a symbolic link and keeping owner and mode.
func replaceFile(path string, contents io.Reader) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var old syscall.Stat_t
	exists := syscall.Stat(path, &old) == nil
	if exists && old.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".saltgo-%016x", rand.Uint64()))
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	if exists {
		err = errors.Join(temp.Chown(int(old.Uid), int(old.Gid)), syscall.Chmod(name, old.Mode&0o7777))
	}
	_, copyErr := io.Copy(temp, contents)
	if err := errors.Join(err, copyErr, temp.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
