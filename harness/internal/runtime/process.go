package runtime

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/agent"
)

// Process runs each host as a child process on loopback. It needs no privileges.
type Process struct {
	// Saltsim is the path of that program.
	Saltsim string
}

// Name implements Runtime.
func (Process) Name() string { return "process" }

// NewNetwork implements Runtime.
func (p Process) NewNetwork(context.Context) (Network, error) { return loopback(p), nil }

type loopback Process

func (l loopback) Launch(context.Context, HostSpec) (*Host, error) {
	cmd := exec.Command(l.Saltsim, agent.Subcommand)
	cmd.Stderr = os.Stderr
	// Out of the terminal's group, the agent outlasts Ctrl-C until the harness has fetched the logs.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Host{Client: agent.NewClient(pipe{out, in}), Address: "127.0.0.1", gone: cmd.Wait}, nil
}

func (loopback) Remove() error { return nil }
