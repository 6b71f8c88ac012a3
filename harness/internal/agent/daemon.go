package agent

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/harness/internal/keeper"
	"github.com/saltsim/saltsim/harness/internal/probe"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	maxLogBytes  = 8 << 20
	logTailLines = 20
	// A daemon that still uses CPU may take this many times the patience to stop.
	busyStopFactor = 4
	// orphanGrace lets children notice that their parent has gone.
	orphanGrace = 5 * time.Second
)

// Daemon is a long-running command.
type Daemon struct {
	Node      string
	Argv, Env []string
}

type daemon struct {
	*keeper.Tree
	asked atomic.Bool
}

// Start launches a daemon. Its exit is reported through Poll.
func (a *Agent) Start(spec Daemon, _ *None) error {
	log, err := a.createLog(spec.Node)
	if err != nil {
		return err
	}
	defer log.Close()
	env := append(a.environment(spec.Env), StacksVariable+"="+a.stacksPath(spec.Node))
	tree, err := keeper.Start(a.saltsim, keeper.Command{Argv: spec.Argv, Env: env, Dir: a.root, Stdout: log, Stderr: log})
	if err != nil {
		return err
	}
	d := &daemon{Tree: tree}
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
	exit := &record.Exit{Node: node, Code: d.Exit.Code, Signal: d.Exit.Signal, Asked: d.asked.Load()}
	if !exit.Asked || exit.Code != 0 {
		var log string
		_ = a.Log(node, &log) // The exit matters even without it.
		exit.Log = Tail(log)
	}
	a.report(record.Entry{Exit: exit})
}

// Stopping asks for a daemon's orderly end.
type Stopping struct {
	Node     string
	Patience time.Duration
}

// Stop sends SIGTERM to a daemon's main process, notes what does not go away, and kills that.
func (a *Agent) Stop(request Stopping, stop *record.Stop) error {
	d, err := a.daemon(request.Node)
	if err != nil {
		return err
	}
	defer d.Kill()
	d.asked.Store(true)
	d.Signal(syscall.SIGTERM)
	*stop = record.Stop{Node: request.Node, Ignored: !d.awaitExit(request.Patience)}
	select {
	case <-d.Empty:
	case <-time.After(orphanGrace):
		stop.Left = probe.Below(d.Root, probe.Usage).Processes
	}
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

// Log returns the end of what a node has printed.
func (a *Agent) Log(node string, text *string) error {
	file, err := os.Open(a.logPath(node))
	if err != nil {
		return err
	}
	defer file.Close()
	_, _ = file.Seek(-maxLogBytes, io.SeekEnd) // This fails on a shorter log, which is then read whole.
	data, err := io.ReadAll(io.LimitReader(file, maxLogBytes))
	*text = string(data)
	return err
}

// Tail returns the last lines of a log.
func Tail(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	tail := strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
	return tail[max(0, len(tail)-8<<10):]
}

func (a *Agent) daemon(node string) (*daemon, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if d, ok := a.daemons[node]; ok {
		return d, nil
	}
	return nil, fmt.Errorf("no daemon %s was started here", node)
}

func (a *Agent) logPath(node string) string { return filepath.Join(a.root, node+".log") }

func (a *Agent) createLog(node string) (*os.File, error) {
	return os.OpenFile(a.logPath(node), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// environment keeps the user's own Salt settings, such as ~/.saltrc and SALT_MASTER_CONFIG, out of the site.
func (a *Agent) environment(extra []string) []string {
	var env []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "SALT_") && !strings.HasPrefix(variable, "SALTSIM_") {
			env = append(env, variable)
		}
	}
	return append(append(env, "HOME="+a.root), extra...)
}
