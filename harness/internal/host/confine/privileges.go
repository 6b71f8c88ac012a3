package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// keptCapabilities let root manage files, users and its own processes, and the agent look into a daemon of another
// user. None can change a mount, a device or the network.
var keptCapabilities = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETFCAP, unix.CAP_SETUID, unix.CAP_SETGID,
	unix.CAP_KILL, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT, unix.CAP_AUDIT_WRITE, unix.CAP_SYS_PTRACE,
}

// execConfined becomes a program that, like all that it starts, can never get the other capabilities back.
func execConfined(argv, env []string) error {
	runtime.LockOSThread() // Capabilities and filters belong to a thread.
	if err := filterCalls(); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("cannot give up capabilities: %w", err)
	}
	return os.NewSyscallError("exec", syscall.Exec(argv[0], argv, env))
}

// dropCapabilities empties the sets from which exec takes them: the bounding, the inheritable and with it the ambient.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(keptCapabilities, capability) {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // The kernel has no more.
			break
		} else if err != nil {
			return err
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&header, &sets[0])
}
