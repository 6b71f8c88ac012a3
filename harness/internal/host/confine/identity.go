package confine

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// setupCapabilities carry an ordinary user's powers over a namespace through exec, where only root keeps them anyway.
var setupCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
}

// holderAttributes keeps every id as it is. Root gets all that the machine has, so that states can manage owners and
// users; anyone else may map only their own.
func holderAttributes() (attributes *syscall.SysProcAttr, err error) {
	attributes = &syscall.SysProcAttr{
		// When the first process of a PID namespace ends, the kernel ends all below it.
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		// Without a terminal the site cannot type into it, and outlasts Ctrl-C until the harness has fetched the logs.
		Setsid:      true,
		AmbientCaps: setupCapabilities,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
	}
	if os.Geteuid() != 0 {
		return attributes, nil
	}
	setgroups, _ := os.ReadFile("/proc/self/setgroups") // A rootless container may have given that up for good.
	attributes.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	if attributes.UidMappings, err = allIDs("/proc/self/uid_map"); err == nil {
		attributes.GidMappings, err = allIDs("/proc/self/gid_map")
	}
	return attributes, err
}

func allIDs(mapFile string) (ranges []syscall.SysProcIDMap, err error) {
	text, err := os.ReadFile(mapFile)
	if err != nil {
		return nil, fmt.Errorf("the kernel has no user namespaces: %w", err)
	}
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err != nil {
			return nil, fmt.Errorf("%s: %w", mapFile, err)
		}
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges, nil
}

// account is who runs the site.
type account struct{ Name, Home string }

func currentAccount() account {
	me, err := user.Current()
	if err != nil {
		me = &user.User{}
	}
	return account{Name: cmp.Or(me.Username, "saltsim"), Home: cmp.Or(me.HomeDir, "/tmp")}
}
