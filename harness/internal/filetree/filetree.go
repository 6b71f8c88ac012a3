// Package filetree lists a user's folders as Salt's file server sees them.
package filetree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Entry is a file or a folder.
type Entry struct {
	// Path is below the root, and From is where it is read.
	Path, From string
	Info       fs.FileInfo
}

// List gives the root, as ".", and all that is below it, each folder before what it holds. It follows links, and leaves
// out dangling ones, special files, and each .git but the root itself.
func List(root string) ([]Entry, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, err
	}
	return below(nil, root, ".", nil)
}

func below(all []Entry, from, name string, above []fs.FileInfo) ([]Entry, error) {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return all, nil // Such as an editor's lock.
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return append(all, Entry{name, from, info}), nil
	case !info.IsDir():
		return all, nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return nil, fmt.Errorf("%s links to a folder that holds it", from)
	}
	all = append(all, Entry{name, from, info})
	children, err := os.ReadDir(from)
	for _, child := range children {
		if err == nil && child.Name() != ".git" {
			all, err = below(all, filepath.Join(from, child.Name()), path.Join(name, child.Name()), append(above, info))
		}
	}
	return all, err
}
