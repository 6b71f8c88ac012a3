package confine

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. That of the argument is for its low half, on the little-endian machines below.
const (
	numberAt        = 0
	architectureAt  = 4
	firstArgumentAt = 16
	// x32Bit marks the calls of another interface, which shares amd64's name.
	x32Bit = 0x40000000
)

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// refusedCalls reach what no namespace divides: the kernel's keys, which hold Kerberos tickets and the keys of disks,
// and its log. io_uring could make a socket behind the filter's back.
var refusedCalls = []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG, unix.SYS_IO_URING_SETUP}

// families are the kinds of socket that stay inside a network namespace. AF_VSOCK, for one, leads to the hypervisor.
var families = []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}

// filterCalls makes those calls and any other kind of socket look absent from the kernel, which programs cope with.
func filterCalls() error {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return fmt.Errorf("saltsim has no filter for %s", runtime.GOARCH)
	}
	raw, err := bpf.Assemble(filter(architecture))
	if err != nil {
		return err
	}
	code := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		code[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	program := &unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Before Linux 5.16 a filter also turns on a costly defence against speculation, unless it is told not to.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return fmt.Errorf("cannot filter system calls: %w", errno)
	}
	return nil
}

func filter(architecture uint32) (code []bpf.Instruction) {
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	refuse := func(errno unix.Errno) bpf.RetConstant {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	load := func(offset uint32) { code = append(code, bpf.LoadAbsolute{Off: offset, Size: 4}) }
	endIf := func(test bpf.JumpTest, value uint32, end bpf.RetConstant) {
		code = append(code, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, end)
	}
	load(architectureAt)
	endIf(bpf.JumpNotEqual, architecture, refuse(unix.ENOSYS))
	load(numberAt)
	endIf(bpf.JumpBitsSet, x32Bit, refuse(unix.ENOSYS))
	for _, call := range refusedCalls {
		endIf(bpf.JumpEqual, call, refuse(unix.ENOSYS))
	}
	endIf(bpf.JumpNotEqual, unix.SYS_SOCKET, allow)
	load(firstArgumentAt)
	for _, family := range families {
		endIf(bpf.JumpEqual, family, allow)
	}
	return append(code, refuse(unix.EAFNOSUPPORT))
}
