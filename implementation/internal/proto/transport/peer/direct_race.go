//go:build race

package peer

import "syscall"

// The race detector learns from the ordinary calls that a read comes after the write that it receives.

func readDirect(fd uintptr, p []byte) (int, error) { return syscall.Read(int(fd), p) }

func writeDirect(fd uintptr, p []byte) (int, error) { return syscall.Write(int(fd), p) }
