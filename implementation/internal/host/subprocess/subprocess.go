// Package subprocess runs a program in a process group of its own, which ends with its context.
package subprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// MaxOutput is the most that a program may write to one stream before it is killed.
const MaxOutput = 128 << 20

// SystemPath holds the folders that are searched for a program after PATH.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// groupExitWait bounds the wait for killed processes, one of which may be stuck in the kernel.
const groupExitWait = time.Second

var (
	errTimeout       = errors.New("timed out")
	errTooMuchOutput = fmt.Errorf("the command wrote more than %d MiB", MaxOutput>>20)
)

// Command describes one run of a program.
type Command struct {
	Argv     []string // the program is looked up in the PATH that it will get
	Dir      string
	Env      []string // NAME=value pairs, laid over the inherited environment
	CleanEnv bool     // inherit nothing
	Stdin    []byte
	User     string // run as this user, with its groups and none of our environment
	GID      *int   // run with this primary group
	Umask    string // octal
	Timeout  time.Duration

	MergeStderr bool // collect both streams, in order, as Stdout
	Terminal    bool // give it a terminal for each stream of output
	Background  bool // return once started; output is discarded and the context no longer applies
}

// Result is what a finished program left.
type Result struct {
	PID            int
	Code           int // the exit status, or the negated number of a fatal signal
	Stdout, Stderr []byte
	TimedOut       bool
}

// Run starts the program and waits until it has exited and its output is closed. A non-zero exit
// and a timeout are results, not errors. After a timeout or cancellation the whole group is gone.
func Run(ctx context.Context, c Command) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	cmd, err := c.prepare(ctx)
	if err != nil {
		return Result{}, err
	}
	if cmd.SysProcAttr.Credential, err = c.credential(ctx); err != nil {
		return Result{}, err
	}
	if c.Background {
		if err := cmd.Start(); err != nil {
			return Result{}, err
		}
		go func() { _ = cmd.Wait() }() // only to reap it
		return Result{PID: cmd.Process.Pid}, nil
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, func() { cancel(errTimeout) }).Stop()
	}
	result, err := collect(ctx, cancel, cmd, c)
	if errors.Is(err, errTimeout) {
		result.TimedOut, err = true, nil
	}
	return result, err
}

// start starts the program and returns its standard output and, unless merged, its standard error.
func (c Command) start(cmd *exec.Cmd) (streams []io.ReadCloser, err error) {
	open := os.Pipe
	if c.Terminal {
		open = openTerminal
	}
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if c.MergeStderr && len(streams) > 0 {
			cmd.Stderr = cmd.Stdout
			break
		}
		ours, theirs, err := open()
		if err != nil {
			return streams, err
		}
		defer theirs.Close()
		*stream, streams = theirs, append(streams, ours)
	}
	return streams, cmd.Start()
}

func collect(ctx context.Context, cancel context.CancelCauseFunc, cmd *exec.Cmd, c Command) (Result, error) {
	streams, err := c.start(cmd)
	for _, stream := range streams {
		defer stream.Close()
	}
	if err != nil {
		return Result{}, err
	}
	group := cmd.Process.Pid
	spare := context.AfterFunc(ctx, func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		// A process that left the group may still hold the pipes. Allow time to drain them, no more.
		time.AfterFunc(groupExitWait/4, func() {
			for _, stream := range streams {
				stream.Close()
			}
		})
	})

	var output [2]bytes.Buffer
	var readers sync.WaitGroup
	for i, stream := range streams {
		readers.Go(func() {
			if n, _ := output[i].ReadFrom(io.LimitReader(stream, MaxOutput+1)); n > MaxOutput {
				cancel(errTooMuchOutput)
			}
		})
	}
	readers.Wait()
	err = cmd.Wait()
	if cmd.ProcessState == nil {
		spare()
		return Result{}, err
	}

	result := Result{PID: group, Code: cmd.ProcessState.ExitCode(), Stdout: output[0].Bytes(), Stderr: output[1].Bytes()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = -int(status.Signal())
	}
	if spare() {
		return result, nil
	}
	reapGroup(group)
	return result, context.Cause(ctx)
}

// reapGroup waits for a killed group to vanish. Orphans are ours to reap when we are a container's init.
func reapGroup(group int) {
	for deadline := time.Now().Add(groupExitWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_, _ = syscall.Wait4(-group, nil, syscall.WNOHANG, nil)
		if syscall.Kill(-group, syscall.SIGKILL) != nil {
			return
		}
	}
}

func (c Command) prepare(ctx context.Context) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	cmd := &exec.Cmd{Args: c.Argv, Dir: c.Dir, Env: []string{}, WaitDelay: groupExitWait}
	// A session rather than just a group: a background group that touched the terminal would be stopped.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if !c.CleanEnv && c.User == "" {
		cmd.Env = Environ(ctx)
	}
	cmd.Env = append(cmd.Env, c.Env...)
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}

	cmd.Path = c.Argv[0]
	if !strings.Contains(cmd.Path, "/") {
		if cmd.Path = search(c.Argv[0], Getenv(cmd.Env, "PATH")); cmd.Path == "" {
			return nil, &exec.Error{Name: c.Argv[0], Err: exec.ErrNotFound}
		}
	}
	if c.Umask != "" {
		// The umask belongs to the whole process, so only a child can set it safely.
		cmd.Args = append([]string{"sh", "-c", `umask "$0" && exec "$@"`, c.Umask, cmd.Path}, c.Argv[1:]...)
		cmd.Path = "/bin/sh"
	}
	return cmd, nil
}

// Which returns the path of a program in PATH or the system's usual folders, or "" if there is none.
func Which(name string) string {
	if strings.Contains(name, "/") {
		found, _ := exec.LookPath(name)
		return found
	}
	return search(name, os.Getenv("PATH"))
}

func search(name, path string) string {
	for _, dir := range filepath.SplitList(path + ":" + SystemPath) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found
		}
	}
	return ""
}

// Getenv returns the value that a list of NAME=value pairs gives a variable.
func Getenv(env []string, name string) (found string) {
	for _, pair := range env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			found = v
		}
	}
	return found
}
