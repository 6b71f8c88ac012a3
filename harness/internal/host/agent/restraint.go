package agent

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
)

// Signalling is a signal for a daemon's main process, or for those whose command matches the glob Process.
type Signalling struct {
	Node, Process string
	Signal        syscall.Signal
}

// Signal gives the number of processes that got it.
func (a *Agent) Signal(request Signalling, reached *int) error {
	d, err := a.daemon(request.Node)
	if err != nil {
		return err
	}
	var pids []int
	for _, p := range probe.Below(d.Root, probe.Activity).Processes {
		if request.Process == "" && p.PID == d.Main || request.Process != "" && pattern.Glob(request.Process, p.Command) {
			pids = append(pids, p.PID)
		}
	}
	*reached = signalAll(pids, request.Signal)
	return nil
}

func signalAll(pids []int, signal syscall.Signal) (reached int) {
	for _, pid := range pids {
		if syscall.Kill(pid, signal) == nil {
			reached++
		}
	}
	return reached
}

// Restraint is something done to a daemon's processes until Undo is called with its ID, which gives their number.
type Restraint struct {
	ID, Node string
	Limits   keeper.Confinement
}

// Pause stops them.
func (a *Agent) Pause(request Restraint, _ *None) error {
	d, err := a.daemon(request.Node)
	if err != nil {
		return err
	}
	// The second round gets a child that was being born during the first.
	signalAll(probe.Descendants(d.Root), syscall.SIGSTOP)
	reached := signalAll(probe.Descendants(d.Root), syscall.SIGSTOP)
	a.remember(request.ID, func() int {
		signalAll(probe.Descendants(d.Root), syscall.SIGCONT)
		return reached
	})
	return nil
}

// Limit lowers their soft limits, which alone can be raised again without privileges.
func (a *Agent) Limit(request Restraint, _ *None) error {
	d, err := a.daemon(request.Node)
	if err != nil {
		return err
	}
	setAll := func(resource int, soft uint64) (reached int) {
		for _, pid := range probe.Descendants(d.Root) {
			var limit unix.Rlimit
			if unix.Prlimit(pid, resource, nil, &limit) == nil {
				if limit.Cur = min(soft, limit.Max); unix.Prlimit(pid, resource, &limit, nil) == nil {
					reached++
				}
			}
		}
		return reached
	}
	before, reached := map[int]uint64{}, 0
	for resource, soft := range request.Limits.Limits() {
		var limit unix.Rlimit
		if err := unix.Prlimit(d.Main, resource, nil, &limit); err != nil {
			return err
		}
		before[resource], reached = limit.Cur, setAll(resource, soft)
	}
	a.remember(request.ID, func() int {
		for resource, soft := range before {
			setAll(resource, soft)
		}
		return reached
	})
	return nil
}
