package fsops

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Content opens what is to be written. It may be called twice.
type Content func() (io.ReadCloser, error)

// Bytes is content held in memory.
func Bytes(data []byte) Content {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

// File is the content of a local file.
func File(path string) Content { return func() (io.ReadCloser, error) { return os.Open(path) } }

// WriteText replaces the file that path leads to, keeping its owner and mode.
func WriteText(path, text string) error { return Replace(Resolve(path), Bytes([]byte(text)), Perms{}) }

// Replace puts a regular file at path, so that readers see the old file or the new, and never the
// new content under the old permissions. What perms leaves open is kept, with ACLs and SELinux
// label. A link at path is replaced by a file with its target's owner and mode.
//
// A file that cannot be renamed over (a bind mount, a device, /proc, another user's) is written in place.
func Replace(path string, content Content, perms Perms) error {
	old, err := os.Stat(path)
	if err != nil || IsLink(path) && !old.Mode().IsRegular() {
		return writeAndRename(path, content, nil, perms)
	}
	if IsLink(path) {
		return writeAndRename(path, content, old, perms)
	}
	if old.Mode().IsRegular() {
		err := writeAndRename(path, content, old, perms)
		immovable := errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) ||
			errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)
		if !immovable {
			return err
		}
	}
	if _, err := perms.Apply(path, true); err != nil {
		return err
	}
	return write(path, os.O_TRUNC, 0, content)
}

func writeAndRename(path string, content Content, old fs.FileInfo, perms Perms) error {
	temp := siblingName(path)
	defer os.Remove(temp)
	mode := fs.FileMode(0o600)
	if _, set := perms.Mode.bits(); old == nil && !set {
		mode = 0o666 // less the umask
	}
	if err := write(temp, os.O_CREATE|os.O_EXCL, mode, content); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == temp {
			cause.Path = path
		}
		return err
	}
	if old != nil {
		kept := MetaOf(old).Perms()
		if uid, _ := UID(perms.User); uid < 0 {
			perms.User = kept.User
		}
		if gid, _ := GID(perms.Group); gid < 0 {
			perms.Group = kept.Group
		}
		if _, set := perms.Mode.bits(); !set {
			perms.Mode = kept.Mode
		}
		copyAttributes(path, temp)
	}
	if _, err := perms.Apply(temp, true); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// siblingName is an unused name in path's directory, and so on its file system.
func siblingName(path string) string {
	return filepath.Join(filepath.Dir(path), ".saltgo-"+rand.Text())
}

func write(path string, flags int, mode fs.FileMode, content Content) error {
	source, err := content()
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|flags, mode)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, source); err != nil {
		return err
	}
	// Without this, a power cut soon after the rename can leave an empty file.
	if flags&os.O_CREATE != 0 {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	return file.Close()
}

// copyAttributes carries extended attributes over, where the file system and our privileges allow.
// Those that sign or hash the old content are not copied.
func copyAttributes(from, to string) {
	buffer := make([]byte, 64<<10)
	size, err := syscall.Listxattr(from, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.capability" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if size, err := syscall.Getxattr(from, name, buffer); err == nil {
			_ = syscall.Setxattr(to, name, buffer[:size], 0)
		}
	}
}

// Holds reports whether the file at path has exactly this content.
func Holds(path string, content Content) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	source, err := content()
	if err != nil {
		return false, err
	}
	defer source.Close()
	var a, b [8 << 10]byte
	for {
		n, errA := io.ReadFull(file, a[:])
		m, errB := io.ReadFull(source, b[:])
		for _, err := range []error{errA, errB} {
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return false, err
			}
		}
		if same := bytes.Equal(a[:n], b[:m]); !same || n < len(a) {
			return same, nil
		}
	}
}

// Symlink points path at target, replacing any file or link there in one step.
func Symlink(target, path string) error {
	return linkAndRename(path, func(temp string) error { return os.Symlink(target, temp) })
}

// Hardlink makes path another name of target, replacing any file there in one step.
func Hardlink(target, path string) error {
	return linkAndRename(path, func(temp string) error { return os.Link(target, temp) })
}

func linkAndRename(path string, link func(temp string) error) error {
	temp := siblingName(path)
	defer os.Remove(temp)
	err := link(temp)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if cause, ok := errors.AsType[*os.LinkError](err); ok {
		return cause.Err // without the temporary name
	}
	return err
}

// Backup copies a file, with its owner and mode, to where Salt keeps backups under cacheDir.
func Backup(path, cacheDir string) error {
	now := time.Now()
	stamp := fmt.Sprintf("_%s_%06d_%d", now.Format("Mon_Jan_02_15:04:05"), now.Nanosecond()/1000, now.Year())
	backup := filepath.Join(cacheDir, "file_backup", path) + stamp
	if err := os.MkdirAll(filepath.Dir(backup), 0o700); err != nil {
		return err
	}
	return CopyFile(path, backup)
}
