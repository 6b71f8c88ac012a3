package agent

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	// A daemon that still uses CPU may take this many times the patience to stop.
	busyStopFactor = 4
	// orphanGrace lets children notice that their parent has gone.
	orphanGrace = 5 * time.Second
)

// Daemon is a long-running command.
type Daemon struct {
	Node        string
	Argv, Env   []string
	Confinement keeper.Confinement
	// MayFail makes its end no surprise, until Confirm or Stop is called.
	MayFail bool
}

type daemon struct {
	*keeper.Tree
	asked, killed, mayFail atomic.Bool
}

// Start launches a daemon. Its exit is reported through Poll.
func (a *Agent) Start(spec Daemon, _ *None) error {
	log, err := a.createLog(spec.Node)
	if err != nil {
		return err
	}
	defer log.Close()
	env := append(a.environment(spec.Env), StacksVariable+"="+a.stacksPath(spec.Node))
	tree, err := keeper.Start(a.saltsim, keeper.Command{
		Argv: spec.Argv, Env: env, Dir: a.root, Stdout: log, Stderr: log, Confinement: a.confine(spec.Confinement),
	})
	if err != nil {
		return err
	}
	d := &daemon{Tree: tree}
	d.mayFail.Store(spec.MayFail)
	a.mu.Lock()
	a.daemons[spec.Node] = d
	a.mu.Unlock()
	a.work.Go(func() {
		defer tree.Kill()
		select {
		case <-tree.Exited:
			a.reportExit(spec.Node, d)
			<-a.ctx.Done()
		case <-a.ctx.Done():
		}
	})
	return nil
}

func (a *Agent) reportExit(node string, d *daemon) {
	exit := &record.Exit{Node: node, Code: d.Exit.Code, Signal: d.Exit.Signal, Asked: d.asked.Load(), Killed: d.killed.Load()}
	if !exit.Asked && d.mayFail.Load() {
		exit.Asked, exit.AtStart = true, true
		d.Kill()
	}
	if !exit.Asked || exit.AtStart || exit.Code != 0 && !exit.Killed {
		var log string
		_ = a.Log(node, &log) // The exit matters even without it.
		exit.Log = Tail(log)
	}
	a.report(record.Entry{Exit: exit})
}

// Confirm says that a daemon has come up, and must not end from now on.
func (a *Agent) Confirm(node string, _ *None) error {
	d, err := a.daemon(node)
	if err == nil {
		d.mayFail.Store(false)
	}
	return err
}

// Stopping asks for a daemon's orderly end.
type Stopping struct {
	Node     string
	Patience time.Duration
	// Told is set if something else has told it to end, so that it needs no signal.
	Told bool
}

// Stop sends SIGTERM to a daemon's main process, notes what does not go away, and kills that.
func (a *Agent) Stop(request Stopping, stop *record.Stop) error {
	d, err := a.daemon(request.Node)
	if err != nil {
		return err
	}
	defer d.Kill()
	d.asked.Store(true)
	if !request.Told {
		d.Signal(syscall.SIGTERM)
	}
	*stop = record.Stop{Node: request.Node, Ignored: !d.awaitExit(request.Patience)}
	stop.Left = d.awaitLeftovers()
	return nil
}

// Expect says that a daemon is about to end, and that this is wanted.
func (a *Agent) Expect(node string, _ *None) error {
	d, err := a.daemon(node)
	if err == nil {
		d.asked.Store(true)
	}
	return err
}

// Kill ends all of a daemon's processes at once.
func (a *Agent) Kill(node string, _ *None) error {
	d, err := a.daemon(node)
	if err != nil {
		return err
	}
	d.asked.Store(true)
	d.killed.Store(true)
	// Stopped first, no process gets to see another die and tidy up.
	signalAll(probe.Descendants(d.Root), syscall.SIGSTOP)
	d.Kill()
	return nil
}

func (d *daemon) awaitExit(patience time.Duration) bool {
	for range busyStopFactor {
		before := probe.Below(d.Root, probe.Activity).CPU
		select {
		case <-d.Exited:
			return true
		case <-time.After(patience):
		}
		if probe.Below(d.Root, probe.Activity).CPU-before < patience/20 {
			break
		}
	}
	return false
}

func (a *Agent) daemon(node string) (*daemon, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if d, ok := a.daemons[node]; ok {
		return d, nil
	}
	return nil, fmt.Errorf("no daemon %s was started here", node)
}

// environment adds to the agent's own, which the runtime has chosen and which holds nothing of the caller's.
func (a *Agent) environment(extra []string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Concat(os.Environ(), []string{"HOME=" + a.root}, a.settings, extra)
}

func (a *Agent) addSettings(settings ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settings = append(a.settings, settings...)
}
