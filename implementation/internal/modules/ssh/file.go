package ssh

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
)

// ErrNoUser says that a key file's user does not exist.
var ErrNoUser = errors.New("the user does not exist")

// Status is how a key compares with a file, in the words of ssh.check_key.
type Status string

// The statuses of a key.
const (
	Missing   Status = "add"
	Different Status = "update"
	Present   Status = "exists"
)

// KeyFile is a user's authorized_keys file. Lines that are not keys are kept as they are.
type KeyFile struct {
	path  string
	owner accounts.User
	lines []string
}

// Open reads a user's key file. config may hold %u and %h, and is relative to the user's home.
func Open(user, config string) (*KeyFile, error) {
	owner, exists := accounts.UserNamed(user)
	if !exists {
		return &KeyFile{}, ErrNoUser
	}
	path := strings.NewReplacer("%%", "%", "%u", user, "%h", owner.Home).Replace(config)
	if !filepath.IsAbs(path) {
		path = filepath.Join(owner.Home, path)
	}
	// Users own their homes, and must not be able to steer root into reading or writing elsewhere.
	resolved := filepath.Join(fsops.Resolve(filepath.Dir(path)), filepath.Base(path))
	resolved = fsops.Resolve(resolved)
	if owner.UID != 0 && fsops.Within(path, owner.Home) && !fsops.Within(resolved, fsops.Resolve(owner.Home)) {
		return nil, fmt.Errorf("%s is linked to a place outside the home of %s", path, user)
	}
	text, err := fsops.Read(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &KeyFile{path: resolved, owner: owner, lines: textedit.Lines(text)}, err
}

// Keys lists the file's keys.
func (f *KeyFile) Keys() []Key { return ParseKeys(strings.Join(f.lines, "")) }

func holds(blob string) func(line string) bool {
	return func(line string) bool {
		key, ok := ParseKey(line)
		return ok && key.Blob == blob
	}
}

// Has reports whether the file lists a key, with whatever options.
func (f *KeyFile) Has(blob string) bool { return slices.ContainsFunc(f.lines, holds(blob)) }

// Check compares a key, with its options and comment, with the file.
func (f *KeyFile) Check(key Key) (Status, error) {
	key, err := key.checked()
	at := slices.IndexFunc(f.lines, holds(key.Blob))
	if at < 0 {
		return Missing, err
	}
	if current, _ := ParseKey(f.lines[at]); current.String() != key.String() {
		return Different, err
	}
	return Present, err
}

// Set adds or updates a key, and returns its status from before.
func (f *KeyFile) Set(key Key) (Status, error) {
	status, err := f.Check(key)
	if err != nil || status == Present {
		return status, err
	}
	key, _ = key.checked()
	if status == Missing {
		f.lines = append(textedit.Lines(textedit.Terminate(strings.Join(f.lines, ""), "\n")), key.String())
	}
	for i, line := range f.lines {
		if holds(key.Blob)(line) {
			f.lines[i] = key.String()
		}
	}
	return status, f.save()
}

// Remove takes a key out, and reports whether it was there.
func (f *KeyFile) Remove(blob string) (bool, error) {
	if !f.Has(blob) {
		return false, nil
	}
	f.lines = slices.DeleteFunc(f.lines, holds(blob))
	return true, f.save()
}

func (f *KeyFile) save() error {
	var owner fsops.Owner
	if os.Geteuid() == 0 {
		owner = fsops.Owner{User: int64(f.owner.UID), Group: int64(f.owner.GID)}
	}
	if fsops.Within(f.path, f.owner.Home) && !fsops.IsDir(f.owner.Home) {
		return fmt.Errorf("the home directory %s does not exist", f.owner.Home)
	}
	if err := fsops.MakeDirs(filepath.Dir(f.path), owner.With("0700")); err != nil {
		return err
	}
	perms := owner.With("0600")
	if fsops.Exists(f.path) {
		perms = fsops.Perms{}
	}
	return fsops.Replace(f.path, fsops.Bytes([]byte(strings.Join(f.lines, ""))), perms)
}
