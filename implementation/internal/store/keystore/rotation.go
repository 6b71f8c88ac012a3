package keystore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
)

// rotationFile, in the master's cachedir, asks for a new AES key.
const rotationFile = ".dfn"

// RequestRotation asks the master, ours or Salt's, to replace its AES key, so
// that a minion whose key was just removed cannot read further publications.
func RequestRotation(cacheDir, masterID string) error {
	return atomicfile.Write(filepath.Join(cacheDir, rotationFile), []byte(masterID), 0o400)
}

// servingSuffix marks a request that a master of a cluster is serving, or was when it died.
const servingSuffix = ".serving"

func exists(path string) bool {
	_, err := filestamp.Of(path)
	return err == nil
}

// RotationPending reports whether a rotation has been asked for, and ServeRotation has not finished it.
func RotationPending(cacheDir string) bool {
	path := filepath.Join(cacheDir, rotationFile)
	return exists(path) || exists(path+servingSuffix)
}

// ServeRotation runs rotate, and withdraws any request that was made before it began.
func ServeRotation(cacheDir string, rotate func() error) error {
	path := filepath.Join(cacheDir, rotationFile)
	if err := os.Rename(path, path+servingSuffix); errors.Is(err, fs.ErrNotExist) && !exists(path+servingSuffix) {
		return rotate()
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := rotate(); err != nil {
		return err
	}
	return os.Remove(path + servingSuffix)
}

// TakeRotationRequest reports whether a rotation was asked for, and withdraws the request.
func TakeRotationRequest(cacheDir string) bool {
	path := filepath.Join(cacheDir, rotationFile)
	return exists(path) && os.Remove(path) == nil
}
