package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Command is what a keeper runs.
type Command struct {
	Argv, Env      []string
	Dir            string
	Stdout, Stderr io.Writer
	Confinement    Confinement
}

// Tree is a running command as its owner sees it.
type Tree struct {
	// Root is the keeper, below which the whole tree stays. Main is the command's own process.
	Root, Main int
	// Exited is closed when the main process has ended, after which Exit may be read.
	Exited <-chan struct{}
	Exit   Exit
	// Empty is closed when no process is left.
	Empty <-chan struct{}

	lifeline io.Closer
}

// Start runs a command under a keeper. saltsim is the path of that program.
func Start(saltsim string, command Command) (*Tree, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(saltsim, append([]string{Subcommand, command.Confinement.String()}, command.Argv...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = command.Env, command.Dir, command.Stdout, command.Stderr
	cmd.ExtraFiles = []*os.File{writer}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	writer.Close()
	if err != nil {
		reader.Close()
		return nil, err
	}

	reports := json.NewDecoder(reader)
	var first started
	if err = reports.Decode(&first); err == nil && first.Error != "" {
		err = errors.New(first.Error)
	}
	exited, empty := make(chan struct{}), make(chan struct{})
	tree := &Tree{Root: cmd.Process.Pid, Main: first.PID, Exited: exited, Empty: empty, lifeline: lifeline}
	go func() {
		if reports.Decode(&tree.Exit) != nil {
			tree.Exit = Exit{Code: 128 + int(syscall.SIGKILL), Signal: "SIGKILL"} // It dies with its keeper.
		}
		close(exited)
		reader.Close()
		_ = cmd.Wait()
		close(empty)
	}()
	if err != nil {
		tree.Kill()
		return nil, fmt.Errorf("cannot start %s: %w", command.Argv[0], err)
	}
	return tree, nil
}

// Running reports whether the main process is still there.
func (t *Tree) Running() bool {
	select {
	case <-t.Exited:
		return false
	default:
		return true
	}
}

// Signal signals the main process, if it is still there.
func (t *Tree) Signal(signal syscall.Signal) {
	if t.Running() {
		_ = syscall.Kill(t.Main, signal) // It may end at any moment.
	}
}

// Kill ends every process of the tree and waits until they are gone.
func (t *Tree) Kill() {
	t.lifeline.Close()
	<-t.Empty
}
