package gitsource

import (
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// minIDDigits is git's shortest abbreviation of an id.
const minIDDigits = 4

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

// resolve returns the commit of a branch or a tag, or of an id that may be cut short, or "".
func (m *mirror) resolve(refs map[string]string, name string) string {
	name, exact := strings.ToLower(name), refs[name]
	if exact != "" || len(name) < minIDDigits || strings.Trim(name, "0123456789abcdef") != "" || !slices.Contains(m.RefTypes, "sha") {
		return exact
	}
	if known, ok := m.pinned.Load(name); ok {
		return known.(string)
	}
	repo := m.open()
	defer repo.Close()
	start, _ := hex.DecodeString(name[:len(name)&^1]) // these are pairs of digits
	ids, _ := repo.HashesWithPrefix(start)            // a repository that cannot be read has none
	var commits []string
	for _, id := range ids {
		if _, err := repo.EncodedObject(plumbing.CommitObject, id); err == nil && strings.HasPrefix(id.String(), name) {
			commits = append(commits, id.String())
		}
	}
	if slices.Sort(commits); len(slices.Compact(commits)) != 1 {
		return ""
	}
	m.pinned.Store(name, commits[0])
	return commits[0]
}

// folder returns a folder that holds a commit's subtree root at mountpoint. Its contents never change.
func (m *mirror) folder(commit, root, mountpoint string) (string, error) {
	root, mountpoint = strings.Trim(filepath.Clean("/"+root), "/"), strings.Trim(strings.TrimPrefix(mountpoint, "salt://"), "/")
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
	out, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer out.Close()
	repo := m.open()
	defer repo.Close()
	u := unpacker{repo: repo, out: out, root: root, mountpoint: mountpoint}
	return u.object(plumbing.NewHash(commit), "")
}

// removeTreesOutside keeps the previous index's trees too, which requests may still be reading.
func (m *mirror) removeTreesOutside(indexes ...*index) {
	wanted := map[string]bool{}
	for _, index := range indexes {
		for _, id := range index.objects() {
			wanted[id.String()] = true
		}
	}
	for _, commit := range m.pinned.Range {
		wanted[commit.(string)] = true
	}
	trees, _ := os.ReadDir(filepath.Join(m.dir, "trees"))
	for _, tree := range trees {
		if !wanted[tree.Name()] {
			_ = os.RemoveAll(filepath.Join(m.dir, "trees", tree.Name())) // the next change tries again
		}
	}
}
