package salttest

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

// A server is a program from a Debian package that runs on loopback for as long as a spec.
type server struct {
	// Dir holds all its files.
	Dir  string
	Port int

	process *exec.Cmd
	exited  chan struct{}
}

func newServer(end syscall.Signal) *server {
	s := &server{Dir: fixture.TempDir(), Port: FreePorts(1)[0]}
	DeferCleanup(s.stop, end)
	return s
}

// installed returns the last program that a pattern matches, and skips the spec if there is none.
func installed(pattern string) string {
	matches, _ := filepath.Glob(pattern)
	if len(matches) == 0 {
		Skip(pattern + " is not installed")
	}
	return matches[len(matches)-1]
}

func (s *server) start(process *exec.Cmd, ready func() error) {
	GinkgoHelper()
	process.Stdout, process.Stderr, process.WaitDelay = GinkgoWriter, GinkgoWriter, time.Second
	if process.SysProcAttr == nil {
		process.SysProcAttr = &syscall.SysProcAttr{}
	}
	process.SysProcAttr.Pdeathsig = syscall.SIGKILL
	Expect(process.Start()).To(Succeed())
	exited := make(chan struct{})
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // it ends by a signal
		close(exited)
	}()
	Eventually(func() error {
		select {
		case <-exited:
			return StopTrying(process.Path + " exited")
		default:
			return ready()
		}
	}, Patience, 50*time.Millisecond).Should(Succeed())
}

func (s *server) stop(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(signal) // it may have exited already
		<-s.exited
		s.process = nil
	}
}
