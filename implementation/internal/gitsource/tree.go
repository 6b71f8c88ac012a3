package gitsource

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// refs returns the commit of each name that ref_types admits. A branch hides a tag of its name.
func (m *mirror) refs(index *index) map[string]string {
	refs := map[string]string{}
	if slices.Contains(m.RefTypes, "tag") {
		maps.Copy(refs, index.Tags)
	}
	if slices.Contains(m.RefTypes, "branch") {
		maps.Copy(refs, index.Branches)
	}
	return refs
}

// folder returns a folder that holds a commit's subtree root at mountpoint. Its contents never change.
func (m *mirror) folder(commit, root, mountpoint string) (string, error) {
	root, mountpoint = strings.Trim(root, "/"), strings.Trim(strings.TrimPrefix(mountpoint, "salt://"), "/")
	dir := filepath.Join(m.dir, "trees", commit, shortHash(root, mountpoint))
	unpacked := func() bool {
		_, err := os.Stat(dir)
		return err == nil
	}
	if unpacked() {
		return dir, nil
	}
	m.unpacking.Lock()
	defer m.unpacking.Unlock()
	if unpacked() {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".tmp-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err = m.unpack(commit, root, mountpoint, staging); err == nil {
		err = os.Rename(staging, dir)
	}
	if err != nil && !unpacked() { // another process may have got there first
		return "", fmt.Errorf("cannot unpack commit %s of %s: %w", commit, redact(m.URL), err)
	}
	return dir, nil
}

func (m *mirror) unpack(commit, root, mountpoint, dir string) error {
	repo, err := m.open()
	if err != nil {
		return err
	}
	found, err := repo.CommitObject(plumbing.NewHash(commit))
	if err != nil {
		return err
	}
	tree, err := found.Tree()
	if err == nil && root != "" {
		tree, err = tree.Tree(root)
	}
	if errors.Is(err, object.ErrDirectoryNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// Names in a repository are not to be trusted, and a Root confines them.
	confined, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer confined.Close()
	return tree.Files().ForEach(func(file *object.File) error {
		return writeFile(confined, filepath.Join(mountpoint, file.Name), file)
	})
}

func writeFile(root *os.Root, path string, file *object.File) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	switch file.Mode {
	case filemode.Symlink:
		target, err := file.Contents()
		if err != nil {
			return err
		}
		return root.Symlink(target, path)
	case filemode.Executable:
		mode = 0o755
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	out, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}

// removeTreesOutside spares the previous index's trees too, which requests may still be reading.
func (m *mirror) removeTreesOutside(indexes ...*index) {
	wanted := map[string]bool{}
	for _, index := range indexes {
		for _, refs := range []map[string]string{index.Branches, index.Tags} {
			for _, commit := range refs {
				wanted[commit] = true
			}
		}
	}
	trees, _ := os.ReadDir(filepath.Join(m.dir, "trees"))
	for _, tree := range trees {
		if !wanted[tree.Name()] {
			_ = os.RemoveAll(filepath.Join(m.dir, "trees", tree.Name())) // the next change tries again
		}
	}
}
