package agent

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// File is a file, with Link a symbolic link, or by its Mode a folder, at a path below the host's Root.
type File struct {
	Path, Text, Link string
	// Mode is 0644 unless it is given.
	Mode fs.FileMode
}

// Write creates files.
func (a *Agent) Write(files []File, _ *None) error {
	for _, file := range files {
		if err := file.create(filepath.Join(a.root, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

// Read gives a file as Stdout. If it cannot be read, the status is 1 and Stderr has the reason.
func (a *Agent) Read(path string, output *Output) error {
	// A named pipe would block.
	file, err := os.OpenFile(filepath.Join(a.root, path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close()
		output.Stdout, err = io.ReadAll(io.LimitReader(file, maxOutputBytes))
	}
	if err != nil {
		output.Status, output.Stderr = 1, []byte(err.Error())
	}
	return nil
}

// Count counts the paths below the host's Root that match a glob.
func (a *Agent) Count(glob string, count *int) error {
	paths, err := a.matching(glob)
	*count = len(paths)
	return err
}

func (a *Agent) matching(glob string) ([]string, error) {
	paths, err := fs.Glob(os.DirFS(a.root), filepath.Clean(glob))
	for i, path := range paths {
		paths[i] = filepath.Join(a.root, path)
	}
	return paths, err
}

// walk visits a path and all below it. Only the path itself may be a link to a folder. What is removed meanwhile is left out.
func walk(top string, visit func(path string, entry fs.DirEntry) error) error {
	if target, err := filepath.EvalSymlinks(top); err == nil {
		top = target
	}
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = visit(path, entry)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (f File) create(path string) error {
	if f.Mode.IsDir() {
		return os.MkdirAll(path, f.Mode.Perm()|0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if f.Link != "" {
		return os.Symlink(f.Link, path)
	}
	// A file that is replaced may have been read-only.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.WriteFile(path, []byte(f.Text), 0o600); err != nil {
		return err
	}
	return os.Chmod(path, cmp.Or(f.Mode, 0o644))
}
