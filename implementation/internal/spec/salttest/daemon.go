package salttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

// stopGrace is how long a daemon gets to obey SIGTERM.
const stopGrace = 30 * time.Second

// A Daemon is a master or a minion with its own directory. It can be started again after it has stopped.
type Daemon struct {
	// Install is what the next Start runs.
	Install Install
	// Dir holds the configuration file, and is the daemon's root_dir.
	Dir string

	tool    string
	process *exec.Cmd
	exited  chan struct{}
}

// Launch starts the daemon and does not wait for it.
func (d *Daemon) Launch() {
	GinkgoHelper()
	log, err := os.OpenFile(filepath.Join(d.Dir, "console.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	process, exited := d.Install.Command(context.Background(), d.tool, "-c", d.Dir), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	Expect(process.Start()).To(Succeed())
	d.process, d.exited = process, exited
	go func() {
		_ = process.Wait() // Stop reports the status
		close(exited)
	}()
}

// await polls until ready succeeds, and fails with the daemon's log if the daemon exits first.
func (d *Daemon) await(ready func() error) {
	GinkgoHelper()
	Eventually(func() error {
		select {
		case <-d.exited:
			return StopTrying(d.tool + " exited")
		default:
			return ready()
		}
	}, Patience, 20*time.Millisecond).Should(Succeed(), d.Log)
}

// Log returns what the daemon has printed.
func (d *Daemon) Log() string {
	text, _ := os.ReadFile(filepath.Join(d.Dir, "console.log"))
	return string(text)
}

// LimitFiles limits the size of the files that the daemon writes. That fails writes part of the
// way through, as a full disk does, and needs no privilege.
func (d *Daemon) LimitFiles(size uint64) {
	GinkgoHelper()
	Expect(unix.Prlimit(d.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil)).To(Succeed())
}

// Stop ends the daemon with a signal, then whatever is left of its process group, and returns its exit status.
func (d *Daemon) Stop(signal syscall.Signal) int {
	if d.process == nil {
		return 0
	}
	process := d.process
	d.process = nil
	_ = process.Process.Signal(signal) // it may have exited already
	select {
	case <-d.exited:
	case <-time.After(stopGrace):
	}
	_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) // the group is normally gone
	<-d.exited
	return process.ProcessState.ExitCode()
}

func (d *Daemon) stopAtCleanup() {
	DeferCleanup(func() {
		d.Stop(syscall.SIGKILL)
		Expect(d.Log()).NotTo(ContainSubstring("WARNING: DATA RACE"))
	})
}

// Write creates a file, and the directories above it, under Dir. It returns the file's path.
func (d *Daemon) Write(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(d.Dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// Run runs a tool of the daemon's Install on the daemon's configuration.
func (d *Daemon) Run(tool string, args ...string) Result {
	GinkgoHelper()
	return d.Install.Run("", tool, append([]string{"-c", d.Dir}, args...)...)
}
