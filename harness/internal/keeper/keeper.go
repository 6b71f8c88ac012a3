// Package keeper holds a command's whole process tree. The keeper is a small process that adopts the command's
// orphans, so that they can be measured, and kills them all when its owner lets go or dies.
package keeper

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/probe"
)

// Subcommand is the argument with which saltsim runs itself as a keeper.
const Subcommand = "__keeper"

const reportFD = 3

// started is the keeper's first report, and Exit its second.
type started struct {
	PID   int
	Error string
}

// Exit is how a command's main process ended.
type Exit struct {
	Code   int
	Signal string
}

// Main is the keeper process. It returns once the tree is empty.
func Main(argv []string) error {
	syscall.CloseOnExec(reportFD)
	// Descriptors that the user's shell left open would be counted as the daemon's. Old kernels lack this call.
	_ = unix.CloseRange(reportFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	reports := json.NewEncoder(os.NewFile(reportFD, "reports"))
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// In a group of its own, a command that signals its group does not hit the keeper.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return reports.Encode(started{Error: err.Error()})
	}
	go killAllAfter(os.Stdin)
	// An owner that cannot be told has died, and the tree still has to be reaped.
	_ = reports.Encode(started{PID: cmd.Process.Pid})
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return nil
		case pid == cmd.Process.Pid && status.Signaled():
			_ = reports.Encode(Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())})
		case pid == cmd.Process.Pid:
			_ = reports.Encode(Exit{Code: status.ExitStatus()})
		}
	}
}

// killAllAfter repeats, since a process may fork between being listed and being killed.
func killAllAfter(lifeline io.Reader) {
	_, _ = io.Copy(io.Discard, lifeline)
	for {
		for _, pid := range probe.Descendants(os.Getpid()) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
