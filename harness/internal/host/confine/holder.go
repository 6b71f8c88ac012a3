package confine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxRequestBytes is more than the few paths of a hostSpec take.
const maxRequestBytes = 64 << 10

// hold starts a host for each request on its input. When that ends, it ends them all and removes the site's folder.
func hold(folder string, settings []string) error {
	// Descriptors that the user's shell left open would lead out of the site.
	problem := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	if problem == nil {
		problem = errors.Join(lockFolder(folder), forbidUserNamespaces(), raiseNetwork())
	}
	applySettings(settings)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		<-signals
		_ = unix.Shutdown(0, unix.SHUT_RD)
	}()
	for {
		spec, files := receive()
		if len(files) != 3 {
			break
		}
		err := problem
		if err == nil {
			err = startHost(spec, files[0], files[1], files[2])
		}
		if err != nil {
			writeProblem(files[2], err)
		}
		closeAll(files[0], files[1], files[2])
	}
	endHosts()
	// The hosts' mounts were never in this namespace, so nothing below the folder leads elsewhere.
	return os.RemoveAll(folder)
}

// forbidUserNamespaces sets a limit that belongs to the site's namespace. In a further one, root could mount the
// machine's cgroups and end its processes.
func forbidUserNamespaces() error {
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return fmt.Errorf("a new user namespace has no privileges here: %w", err)
	}
	return nil
}

// receive gives no files once the harness has let go.
func receive() (spec string, files []*os.File) {
	text, control := make([]byte, maxRequestBytes), make([]byte, unix.CmsgSpace(3*4))
	n, controlBytes, _, _, err := unix.Recvmsg(0, text, control, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EINTR) {
		return receive()
	} else if err != nil {
		return "", nil
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlBytes])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "pipe"))
		}
	}
	return string(text[:n]), files
}

func startHost(spec string, in, out, problems *os.File) error {
	cmd := exec.Command("/proc/self/exe", Subcommand, hostStep, spec)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = in, out, os.Stderr, []*os.File{problems}
	// In a session of its own, a host that signals its group hits no other.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make the namespaces of a host: %w", whyNoClone(err))
	}
	return cmd.Process.Release()
}

// endHosts reaches only the site, since the holder is the first process of its PID namespace.
func endHosts() {
	_ = unix.Kill(-1, unix.SIGKILL)
	for {
		_, err := unix.Wait4(-1, nil, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
	}
}
