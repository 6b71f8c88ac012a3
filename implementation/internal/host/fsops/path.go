// Package fsops changes files the way states must: atomically, and keeping owner and mode.
package fsops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
)

// maxLinkHops is Linux's own limit on a chain of symbolic links.
const maxLinkHops = 40

// Path is a path argument, in which a leading ~ or ~user has been expanded.
type Path string

// Bind implements function.Binder.
func (p *Path) Bind(v any) error {
	var text string
	err := function.Convert(v, &text)
	*p = Path(ExpandHome(text))
	return err
}

func (p Path) String() string { return string(p) }

// ExpandHome replaces a leading ~ or ~user with that home directory, if there is one.
func ExpandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home := os.Getenv("HOME")
	if name != "" {
		user, _ := accounts.UserNamed(name)
		home = user.Home
	} else if home == "" {
		user, _ := accounts.UserWithID(os.Geteuid())
		home = user.Home
	}
	if home == "" {
		return path
	}
	return filepath.Join(home, path[1+len(name):])
}

// Exists reports whether path leads to anything, following links.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Occupied reports whether there is anything at path, even a broken link.
func Occupied(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether path leads to a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Resolve follows symbolic links to where path ends, even if nothing is there yet.
func Resolve(path string) string {
	for range maxLinkHops {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) {
			if err == nil {
				return resolved
			}
			break
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(Resolve(filepath.Dir(path)), target)
		}
		path = target
	}
	return path
}

// Within reports whether path is dir or lies below it, judging by the names alone.
func Within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
