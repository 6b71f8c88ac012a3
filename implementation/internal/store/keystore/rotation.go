package keystore

import (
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

// TakeRotationRequest reports whether a rotation was asked for, and withdraws the request.
func TakeRotationRequest(cacheDir string) bool {
	path := filepath.Join(cacheDir, rotationFile)
	_, err := filestamp.Of(path)
	return err == nil && os.Remove(path) == nil
}
