//go:build !race

package peer

import (
	"syscall"
	"unsafe"
)

// These calls cannot block, so they go past Go's scheduler. Telling it would wake its monitor thread, which then polls
// every 20 µs and costs a busy process a fifth of its CPU.

func readDirect(fd uintptr, p []byte) (int, error) { return direct(syscall.SYS_READ, fd, p) }

func writeDirect(fd uintptr, p []byte) (int, error) { return direct(syscall.SYS_WRITE, fd, p) }

func direct(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
