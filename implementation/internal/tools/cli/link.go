package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// link points Salt's tool names in dir at this executable. It replaces only links to a saltgo,
// and looks at every name before changing any, so that an installed Salt is left whole.
func link(dir string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	var foreign []string
	for _, name := range Names() {
		path := filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if !errors.Is(err, fs.ErrNotExist) && filepath.Base(target) != filepath.Base(executable) {
			foreign = append(foreign, name)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if len(foreign) > 0 {
		return fmt.Errorf("%s already holds %s, which saltgo did not put there; nothing was changed",
			dir, strings.Join(foreign, ", "))
	}
	for _, name := range Names() {
		path := filepath.Join(dir, name)
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Symlink(executable, path); err != nil {
			return err
		}
	}
	return nil
}
