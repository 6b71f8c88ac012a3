package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
