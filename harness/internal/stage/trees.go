package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// maxTreeBytes bounds the trees, which are held in memory and copied to every master.
const maxTreeBytes = 256 << 20

type trees struct {
	files map[string]scenario.File
	size  int64
}

// ReadTrees reads a state tree and a pillar tree, either of which may be "", as files of a scenario.
// It follows links, as Salt's file server does, and leaves out .git.
func ReadTrees(states, pillar string) (map[string]scenario.File, error) {
	t := trees{files: map[string]scenario.File{}}
	return t.files, errors.Join(t.readTree("state", states, "salt"), t.readTree("pillar", pillar, "pillar"))
}

func (t *trees) readTree(kind, folder, into string) error {
	if folder == "" {
		return nil
	}
	info, err := os.Stat(folder)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", folder)
	} else if err == nil {
		err = t.read(folder, into, nil)
	}
	if err != nil {
		return fmt.Errorf("the %s tree: %w", kind, err)
	}
	return nil
}

func (t *trees) read(from, into string, above []fs.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // A dangling link, such as an editor's lock.
	case err != nil:
		return err
	case info.Mode().IsRegular():
		if t.size += info.Size(); t.size > maxTreeBytes {
			return fmt.Errorf("with %s the trees hold more than %d MiB", from, maxTreeBytes>>20)
		}
		text, err := os.ReadFile(from)
		t.files[into] = scenario.File{Text: new(string(text))}
		return err
	case !info.IsDir():
		return nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s links to a folder that holds it", from)
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = t.read(filepath.Join(from, entry.Name()), path.Join(into, entry.Name()), append(above, info))
		}
	}
	return err
}
