package placement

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
	// folders holds every folder met, and files only the empty ones.
	folders map[string]bool
	size    int64
}

// ReadTrees reads the roots of a state tree and of a pillar tree as files of a scenario. As in Salt, a path comes
// from the first root that has it, and links are followed. It leaves out .git, and roots that are "".
func ReadTrees(states, pillar []string) (map[string]scenario.File, error) {
	t := trees{files: map[string]scenario.File{}, folders: map[string]bool{}}
	var problems []error
	for _, root := range states {
		problems = append(problems, t.readRoot("state", root, "salt"))
	}
	for _, root := range pillar {
		problems = append(problems, t.readRoot("pillar", root, "pillar"))
	}
	return t.files, errors.Join(problems...)
}

func (t *trees) readRoot(kind, folder, into string) error {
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
	earlier, taken := t.files[into]
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // A dangling link, such as an editor's lock.
	case err != nil:
		return err
	case info.IsDir() && taken && !earlier.Mode.IsDir(), info.Mode().IsRegular() && t.folders[into]:
		return fmt.Errorf("%s is a file in one root and a folder in another", from)
	case info.IsDir():
		return t.readFolder(from, into, info, above)
	case taken, !info.Mode().IsRegular():
		return nil
	}
	t.size += info.Size()
	if t.size > maxTreeBytes {
		return fmt.Errorf("with %s the trees hold more than %d MiB", from, maxTreeBytes>>20)
	}
	text, err := os.ReadFile(from)
	t.files[into] = scenario.File{Content: string(text), Copied: true, Mode: info.Mode()}
	return err
}

func (t *trees) readFolder(from, into string, info fs.FileInfo, above []fs.FileInfo) error {
	if slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }) {
		return fmt.Errorf("%s links to a folder that holds it", from)
	}
	t.folders[into] = true
	entries, err := os.ReadDir(from)
	// file.recurse can ask for empty folders.
	if len(entries) == 0 && len(above) > 0 {
		t.files[into] = scenario.File{Copied: true, Mode: info.Mode()}
	}
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = t.read(filepath.Join(from, entry.Name()), path.Join(into, entry.Name()), append(above, info))
		}
	}
	return err
}
