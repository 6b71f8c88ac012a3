package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func keyPath(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "saltsim", "swarm.pem"), err
}

// keptKey reuses one key, since a master denies an accepted id that comes back with another.
func keptKey(path string) (*protocol.Key, error) {
	path, err := keyPath(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil {
			return nil, err
		}
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return protocol.ParseKey(pem)
}

// createKey links the finished file into place, so that shards which start together end up with the same key.
func createKey(path string) error {
	key, err := protocol.GenerateKey()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(draft, key.PEM(), 0o600); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
