package catalog

import (
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/saltsim/saltsim/harness/internal/filetree"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// maxTreeBytes bounds the trees, which are held in memory and copied to every master.
const maxTreeBytes = 256 << 20

type trees struct {
	files map[string]scenario.File
	size  int64
}

// ReadTrees reads the roots of a state tree and of a pillar tree as files of a scenario. As in Salt, a path comes
// from the first root that has it, and links are followed. It leaves out .git, and roots that are "".
func ReadTrees(states, pillar []string) (map[string]scenario.File, error) {
	t := trees{files: map[string]scenario.File{}}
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
		err = t.read(folder, into)
	}
	if err != nil {
		return fmt.Errorf("the %s tree: %w", kind, err)
	}
	return nil
}

// read adds what the trees lack of a folder. Folders are entries too, since file.recurse can ask for empty ones.
func (t *trees) read(folder, into string) error {
	entries, err := filetree.List(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries[1:] {
		name, file := path.Join(into, entry.Path), scenario.File{Copied: true, Mode: entry.Info.Mode()}
		if earlier, taken := t.files[name]; taken && earlier.Mode.IsDir() != file.Mode.IsDir() {
			return fmt.Errorf("%s is a file in one root and a folder in another", entry.From)
		} else if taken {
			continue
		}
		if !file.Mode.IsDir() {
			if t.size += entry.Info.Size(); t.size > maxTreeBytes {
				return fmt.Errorf("with %s the trees hold more than %d MiB", entry.From, maxTreeBytes>>20)
			}
			text, err := os.ReadFile(entry.From)
			if file.Content = string(text); err != nil {
				return err
			}
		}
		t.files[name] = file
	}
	return nil
}
