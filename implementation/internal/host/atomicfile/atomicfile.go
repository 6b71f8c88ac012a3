// Package atomicfile replaces files so that a reader, or a restart after a
// crash, sees either the old contents or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces the file at path, creating its folder (mode 0755) if need be.
// The temporary file is hidden, so listings that skip dot files never see it.
func Write(path string, data []byte, mode fs.FileMode) error {
	return write(path, data, mode, false)
}

// WriteDurably is Write for data that must also survive a power cut.
func WriteDurably(path string, data []byte, mode fs.FileMode) error {
	return write(path, data, mode, true)
}

// createIn is os.CreateTemp, less the four system calls that it spends on making the file block.
func createIn(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, ".tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
}

func write(path string, data []byte, mode fs.FileMode, durable bool) error {
	dir := filepath.Dir(path)
	file, err := createIn(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o755); err == nil {
			file, err = createIn(dir)
		}
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && mode != 0o600 {
		err = file.Chmod(mode)
	}
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
