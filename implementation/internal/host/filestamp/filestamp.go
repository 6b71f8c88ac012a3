// Package filestamp tells cheaply whether a file has changed since it was read.
package filestamp

import (
	"io/fs"
	"syscall"
	"time"
)

// The coarsest timestamps to expect of a file system that keeps whole seconds, and of one that keeps fractions.
const (
	coarseGrain = 2 * time.Second
	fineGrain   = 100 * time.Millisecond
)

// Stamp identifies one version of a file or folder. Stamps are comparable.
type Stamp struct {
	inode   uint64
	size    int64
	changed int64
}

// Of returns the stamp of the file at path.
func Of(path string) (Stamp, error) {
	var status syscall.Stat_t
	err := syscall.Stat(path, &status)
	for err == syscall.EINTR {
		err = syscall.Stat(path, &status)
	}
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Stamp{inode: status.Ino, size: status.Size, changed: status.Ctim.Nano()}, nil
}

// Changed is when the version came to be, by a write or a rename.
func (s Stamp) Changed() time.Time { return time.Unix(0, s.changed) }

// Settled reports whether the version is so old that any later change must get
// a different stamp. Only then may what was read be cached under the stamp.
func (s Stamp) Settled(now time.Time) bool {
	grain := fineGrain
	if s.changed%int64(time.Second) == 0 {
		grain = coarseGrain
	}
	return now.UnixNano()-s.changed > int64(grain)
}
