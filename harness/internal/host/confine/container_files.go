package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A container that borrows the machine's system has its Local folder at LentLocal.
const (
	Local     = "/usr/local"
	LentLocal = "/.saltsim/local"
)

// usualFolders are those that states take for granted, and that an image made from nothing lacks.
var usualFolders = map[string]fs.FileMode{
	"/home": 0o755, "/opt": 0o755, "/root": 0o700, "/run": 0o755, "/srv": 0o755,
	"/var/cache": 0o755, "/var/lib": 0o755, "/var/log": 0o755, "/var/tmp": 0o777 | fs.ModeSticky,
}

// makeUsualFolders does nothing in an image that has a system of its own. The folders of Local become the container's,
// with a link to each thing that the machine has in them.
func makeUsualFolders() error {
	lent, err := os.ReadDir(LentLocal)
	if err != nil {
		return nil
	}
	for folder, mode := range usualFolders {
		if _, err := os.Stat(folder); err == nil { // It may be borrowed.
			continue
		}
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, mode)); err != nil {
			return err
		}
	}
	problems := []error{os.MkdirAll(Local, 0o755)}
	for _, entry := range lent {
		from, to := filepath.Join(LentLocal, entry.Name()), filepath.Join(Local, entry.Name())
		inside, err := os.ReadDir(from)
		if err != nil {
			problems = append(problems, os.Symlink(from, to))
			continue
		}
		problems = append(problems, os.Mkdir(to, 0o755))
		for _, thing := range inside {
			problems = append(problems, os.Symlink(filepath.Join(from, thing.Name()), filepath.Join(to, thing.Name())))
		}
	}
	return errors.Join(problems...)
}
