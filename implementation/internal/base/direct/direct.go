// Package direct reads and writes past Go's scheduler, which need not know of a call that cannot block. Telling it
// would wake its monitor thread, which then polls every 20 µs and costs a process with short bursts a fifth of its CPU.
package direct

import (
	"cmp"
	"errors"
	"io"
	"syscall"
	"time"
)

// Pipe is one end of a pipe or a socket, which waits in Go's poller.
type Pipe struct {
	file File
	raw  syscall.RawConn
}

// File is an *os.File, or a connection of package net.
type File interface {
	io.ReadWriteCloser
	syscall.Conn
	SetDeadline(time.Time) error
}

// Over returns a Pipe for a file that does not block, and any other file as it is.
func Over(file File) io.ReadWriteCloser {
	raw, err := file.SyscallConn()
	if cmp.Or(err, file.SetDeadline(time.Time{})) != nil { // Only a file in the poller takes a deadline.
		return file
	}
	return Pipe{file, raw}
}

func (p Pipe) Read(into []byte) (n int, failure error) {
	err := p.raw.Read(func(fd uintptr) bool {
		n, failure = Read(fd, into)
		return !errors.Is(failure, syscall.EAGAIN)
	})
	if err = cmp.Or(err, failure); err == nil && n == 0 && len(into) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (p Pipe) Write(data []byte) (written int, failure error) {
	err := p.raw.Write(func(fd uintptr) bool {
		for failure = nil; written < len(data) && failure == nil; {
			var n int
			n, failure = Write(fd, data[written:])
			written += max(n, 0)
		}
		return !errors.Is(failure, syscall.EAGAIN)
	})
	return written, cmp.Or(err, failure)
}

// Close closes the file.
func (p Pipe) Close() error { return p.file.Close() }
