package cp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

type pushArgs struct {
	Path         string `arg:"path,required"`
	KeepSymlinks bool   `arg:"keep_symlinks"`
	UploadPath   string `arg:"upload_path"`
	RemoveSource bool   `arg:"remove_source"`
}

// refuse logs why a push cannot happen. Salt's answer is only False.
func refuse(path, reason string) (bool, error) {
	slog.Error("cp.push failed", "path", path, "reason", reason)
	return false, nil
}

func push(ctx context.Context, env *execution.Env, a pushArgs) (bool, error) {
	if !filepath.IsAbs(a.Path) || strings.Contains(a.Path+" "+a.UploadPath, "../") {
		return refuse(a.Path, "paths must be absolute and free of ../")
	}
	if target, err := filepath.EvalSymlinks(a.Path); err == nil && !a.KeepSymlinks {
		a.Path = target
	}
	info, err := os.Stat(a.Path)
	if err != nil || !info.Mode().IsRegular() {
		return refuse(a.Path, "it is not a regular file")
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()

	components := value.From(strings.Split(filepath.Clean("/" + cmp.Or(a.UploadPath, a.Path))[1:], "/"))
	chunk := make([]byte, env.Config().FileBufferSize)
	for offset := int64(0); ; {
		n, err := file.ReadAt(chunk, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if n == 0 && offset > 0 {
			break
		}
		stored, err := env.Request(ctx, "_file_recv", value.NewMap("path", components, "size", info.Size(), "loc", offset, "data", chunk[:n]))
		if err != nil {
			return false, err
		}
		if !pyval.Truthy(stored) {
			return refuse(a.Path, "the master refused it; see its file_recv and file_recv_max_size options")
		}
		offset += int64(n)
		if n == 0 {
			break
		}
	}
	if a.RemoveSource {
		return true, os.Remove(a.Path)
	}
	return true, nil
}

func pushDir(ctx context.Context, env *execution.Env, a struct {
	Path       string `arg:"path,required"`
	Glob       string `arg:"glob"`
	UploadPath string `arg:"upload_path"`
}) (pushed bool, err error) {
	root, err := filepath.EvalSymlinks(a.Path)
	if err != nil || !filepath.IsAbs(a.Path) || strings.Contains(a.Path, "../") {
		return refuse(a.Path, "it must exist, be absolute and be free of ../")
	}
	for _, file := range filesUnder(root) {
		if a.Glob != "" && !pyval.Fnmatch(filepath.Base(file), a.Glob) {
			continue
		}
		one := pushArgs{Path: file}
		if a.UploadPath != "" {
			one.UploadPath = a.UploadPath + strings.TrimPrefix(file, root)
		}
		if pushed, err = push(ctx, env, one); !pushed || err != nil {
			break
		}
	}
	return pushed, err
}

func receive(a struct {
	Files *value.Map `arg:"files,required"`
	Dest  string     `arg:"dest,required"`
}) (any, error) {
	if a.Files == nil || !hostinfo.Exists(filepath.Dir(filepath.Clean(a.Dest))) {
		return "Destination unavailable", nil
	}
	stored := value.NewMap()
	for name, given := range a.Files.All() {
		final := a.Dest
		if info, err := os.Stat(a.Dest); err == nil && info.IsDir() {
			final = filepath.Join(a.Dest, filepath.Base(pyval.Str(name)))
		}
		var contents []byte
		err := function.Convert(given, &contents)
		if err == nil {
			err = replaceFile(final, bytes.NewReader(contents))
		}
		stored.Set(final, err == nil)
		if err != nil {
			slog.Error("cp.recv failed", "path", final, "error", err)
		}
	}
	return stored, nil
}

type chunkArgs struct {
	Dest       string  `arg:"dest,required"`
	Chunk      *string `arg:"chunk,required"` // None asks for an empty folder
	Append     bool    `arg:"append"`
	Compressed bool    `arg:"compressed" default:"true"`
	Mode       *int    `arg:"mode"`
}

// receiveChunk answers a failure with its text, which salt-cp shows beside the path.
func receiveChunk(_ context.Context, env *execution.Env, a chunkArgs) (any, error) {
	if err := storeChunk(a); err != nil {
		env.SetRetcode(1)
		return err.Error(), nil
	}
	return true, nil
}

func storeChunk(a chunkArgs) (err error) {
	if a.Chunk == nil {
		return os.MkdirAll(a.Dest, 0o777)
	}
	contents := base64.NewDecoder(base64.StdEncoding, strings.NewReader(*a.Chunk))
	if a.Compressed && *a.Chunk != "" {
		if contents, err = gzip.NewReader(contents); err != nil {
			return err
		}
	}
	if !a.Append {
		if err := replaceFile(a.Dest, contents); err != nil || a.Mode == nil {
			return err
		}
		return syscall.Chmod(a.Dest, uint32(*a.Mode)&0o7777)
	}
	file, err := os.OpenFile(a.Dest, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}
