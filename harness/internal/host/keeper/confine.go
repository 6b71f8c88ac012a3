package keeper

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// confineFlag marks the step between the keeper and its command that puts the confinement in force.
const confineFlag = "--confine"

// Confinement is what a command runs under. Zero fields change nothing.
type Confinement struct {
	OpenFiles uint64 `json:",omitempty"`
	Memory    uint64 `json:",omitempty"`
	// Hosts is a file that the command sees as /etc/hosts.
	Hosts string `json:",omitempty"`
	// KeepZombies leaves orphans unreaped while the main process lives.
	KeepZombies bool `json:",omitempty"`
	// User is who runs it.
	User *syscall.Credential `json:",omitempty"`
}

func (c Confinement) String() string {
	text, _ := json.Marshal(c)
	return string(text)
}

// Limits returns the limits that are set, by resource.
func (c Confinement) Limits() map[int]uint64 {
	limits := map[int]uint64{}
	for resource, limit := range map[int]uint64{unix.RLIMIT_NOFILE: c.OpenFiles, unix.RLIMIT_DATA: c.Memory} {
		if limit > 0 {
			limits[resource] = limit
		}
	}
	return limits
}

func (c Confinement) command(text string, argv []string) *exec.Cmd {
	if len(c.Limits()) > 0 || c.Hosts != "" {
		argv = append([]string{"/proc/self/exe", Subcommand, confineFlag, text}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	// In a group of its own, a command that signals its group does not hit the keeper.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: c.User}
	if c.Hosts != "" {
		// A new user namespace needs no privileges, and no mount made in it can spread to the machine.
		attr := cmd.SysProcAttr
		attr.Cloneflags, attr.AmbientCaps = syscall.CLONE_NEWUSER|syscall.CLONE_NEWNS, []uintptr{unix.CAP_SYS_ADMIN}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
	}
	return cmd
}

func confineAndExec(text string, argv []string) error {
	var c Confinement
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	runtime.LockOSThread() // Capabilities belong to a thread.
	if c.Hosts != "" {
		if err := unix.Mount(c.Hosts, "/etc/hosts", "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("cannot mount a hosts file: %w", err)
		}
		if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
			return err
		}
	}
	// The hard limits too, since a program may raise its soft ones.
	for resource, limit := range c.Limits() {
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			return fmt.Errorf("cannot set a limit of %d: %w", limit, err)
		}
	}
	return syscall.Exec(program, argv, os.Environ())
}

// CanNameHosts says why this machine cannot give a process a hosts file of its own, or returns nil.
func CanNameHosts(saltsim string) error {
	tree, err := Start(saltsim, Command{Argv: []string{saltsim, "--version"}, Confinement: Confinement{Hosts: "/etc/hosts"}})
	if err == nil {
		<-tree.Exited
		if tree.Kill(); tree.Exit.Code == 0 {
			return nil
		}
		err = os.ErrPermission
	}
	return fmt.Errorf("by-name needs user namespaces, or the docker runtime: %w", err)
}
