//go:build race

package direct

import "syscall"

// The race detector learns from the ordinary calls that a read comes after the write that it receives.

// Read is syscall.Read for a descriptor that does not block.
func Read(fd uintptr, p []byte) (int, error) { return syscall.Read(int(fd), p) }

// Write is syscall.Write for a descriptor that does not block.
func Write(fd uintptr, p []byte) (int, error) { return syscall.Write(int(fd), p) }
