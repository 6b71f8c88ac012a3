package runtime

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/implementation/x/direct"
)

// Process runs each host as a child process on loopback. It needs no privileges.
type Process struct {
	// Saltsim is the path of that program.
	Saltsim string
	Reach   Reach
	// Python, if set, is the python3 that the hosts get on their PATH.
	Python string
}

// Reach is how much of this machine a site of processes has.
type Reach int

const (
	// Confined hosts have namespaces of their own, and a copy of the machine's files.
	Confined Reach = iota
	// Unconfined hosts have the machine's own files, processes and network.
	Unconfined
	// Attached hosts have the caller's environment too. They run only saltsim's clients of a running master.
	Attached
)

// CanConfine says why this machine cannot confine a site of processes, or returns nil.
func CanConfine(saltsim string) error { return confine.Try(saltsim, agent.Subcommand) }

// Name implements Runtime.
func (Process) Name() string { return "process" }

// NewNetwork implements Runtime.
func (p Process) NewNetwork(context.Context) (Network, error) {
	if p.Reach != Confined {
		return loopback{p}, nil
	}
	site, err := confine.Open(p.Saltsim)
	if err != nil {
		return nil, err
	}
	return namespaces{p, site}, nil
}

// namespaces is the network of a confined site, whose hosts share one loopback.
type namespaces struct {
	Process
	sandbox *confine.Sandbox
}

func (n namespaces) Launch(_ context.Context, spec HostSpec) (*Host, error) {
	in, out, err := n.sandbox.Start(n.environment(spec), spec.Disk, agent.Subcommand)
	if err != nil {
		return nil, err
	}
	return &Host{Client: agent.NewClient(pipe{direct.Over(out), direct.Over(in)}), Address: "127.0.0.1", Saltsim: []string{n.Saltsim}, OwnFiles: true, gone: out.Close}, nil
}

func (n namespaces) Remove() error { return n.sandbox.Close() }

// loopback is the machine's own.
type loopback struct{ Process }

func (l loopback) Launch(_ context.Context, spec HostSpec) (*Host, error) {
	cmd := exec.Command(l.Saltsim, agent.Subcommand)
	if l.Reach != Attached {
		cmd.Env = append(l.environment(spec), "TMPDIR="+os.TempDir())
	}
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
	return &Host{Client: agent.NewClient(pipe{out, in}), Address: "127.0.0.1", Saltsim: []string{l.Saltsim}, gone: cmd.Wait}, nil
}

func (loopback) Remove() error { return nil }
