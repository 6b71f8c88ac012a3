//go:build !race

package direct

import (
	"syscall"
	"unsafe"
)

// Read is syscall.Read for a descriptor that does not block.
func Read(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_READ, fd, p) }

// Write is syscall.Write for a descriptor that does not block.
func Write(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
