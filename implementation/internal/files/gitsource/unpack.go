package gitsource

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// unpacker writes the subtree root of a commit under mountpoint. Names in a
// repository are not to be trusted, and an os.Root confines them.
type unpacker struct {
	repo             storer.EncodedObjectStorer
	out              *os.Root
	root, mountpoint string
}

// object unpacks the tree that lies at a path of the repository, or that a tag or commit leads to.
func (u *unpacker) object(id plumbing.Hash, at string) error {
	kind, content, err := u.read(id)
	if err != nil {
		return err
	}
	if kind != plumbing.TreeObject {
		// The first line of a tag or a commit names what it points at.
		first, _, _ := bytes.Cut(content, []byte("\n"))
		_, target, _ := bytes.Cut(first, []byte(" "))
		return u.object(plumbing.NewHash(string(target)), at)
	}
	// An entry is its mode, a space, its name, a NUL and the id in binary.
	for len(content) > 0 {
		header, rest, _ := bytes.Cut(content, []byte{0})
		digits, name, _ := strings.Cut(string(header), " ")
		mode, err := filemode.New(digits)
		if err != nil || len(rest) < len(id) {
			return errors.New("it has a malformed tree")
		}
		if err := u.entry(plumbing.Hash(rest), path.Join(at, name), mode); err != nil {
			return err
		}
		content = rest[len(id):]
	}
	return nil
}

func (u *unpacker) entry(id plumbing.Hash, at string, mode filemode.FileMode) error {
	rel, inside := at, true
	if u.root != "" {
		rel, inside = strings.CutPrefix(at, u.root+"/")
	}
	switch {
	case mode == filemode.Dir && (inside || strings.HasPrefix(u.root+"/", at+"/")):
		return u.object(id, at)
	case !inside || !mode.IsFile():
		return nil
	}
	destination := path.Join(u.mountpoint, rel)
	_, content, err := u.read(id)
	if err == nil {
		err = u.out.MkdirAll(path.Dir(destination), 0o755)
	}
	switch {
	case err != nil:
		return err
	case mode == filemode.Symlink:
		return u.out.Symlink(string(content), destination)
	case mode == filemode.Executable:
		return u.out.WriteFile(destination, content, 0o755)
	}
	return u.out.WriteFile(destination, content, 0o644)
}

func (u *unpacker) read(id plumbing.Hash) (plumbing.ObjectType, []byte, error) {
	object, err := u.repo.EncodedObject(plumbing.AnyObject, id)
	if err != nil {
		return 0, nil, err
	}
	reader, err := object.Reader()
	if err != nil {
		return 0, nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	return object.Type(), content, err
}
