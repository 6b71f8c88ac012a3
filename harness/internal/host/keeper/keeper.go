// Package keeper holds a command's whole process tree. The keeper is a small process that adopts the command's
// orphans, so that they can be measured, and kills them all when its owner lets go or dies.
package keeper

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/host/probe"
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
	// CPU and PeakMemory are those of the process and of the children that it waited for.
	CPU        time.Duration
	PeakMemory uint64
}

// Main is the keeper process; its arguments are a Confinement and a command. It returns once the tree is empty.
func Main(argv []string) error {
	if argv[0] == confineFlag {
		return confineAndExec(argv[1], argv[2:])
	}
	var confinement Confinement
	if err := json.Unmarshal([]byte(argv[0]), &confinement); err != nil {
		return err
	}
	syscall.CloseOnExec(reportFD)
	// Descriptors that the user's shell left open would be counted as the daemon's. Old kernels lack this call.
	_ = unix.CloseRange(reportFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	reports := json.NewEncoder(os.NewFile(reportFD, "reports"))
	cmd := confinement.command(argv[0], argv[1:])
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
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
	awaited := -1
	if confinement.KeepZombies {
		awaited = cmd.Process.Pid
	}
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(awaited, &status, 0, &usage)
		if pid == awaited && err == nil {
			awaited = -1
		}
		switch {
		case errors.Is(err, syscall.ECHILD):
			return nil
		case pid == cmd.Process.Pid:
			_ = reports.Encode(exitOf(status, usage))
		}
	}
}

func exitOf(status syscall.WaitStatus, usage syscall.Rusage) Exit {
	exit := Exit{Code: status.ExitStatus(), CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), PeakMemory: uint64(usage.Maxrss) << 10}
	if status.Signaled() {
		exit.Code, exit.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	return exit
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
