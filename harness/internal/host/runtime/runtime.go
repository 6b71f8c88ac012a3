// Package runtime provides the hosts of a site: containers, or confined processes. Either way a host is an agent
// at the end of a pipe, and lives no longer than that pipe.
package runtime

import (
	"context"
	"io"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

// Runtime is where sites run.
type Runtime interface {
	// Name is "process" or "docker".
	Name() string
	// NewNetwork makes the network of one site.
	NewNetwork(ctx context.Context) (Network, error)
}

// Network is a set of hosts that can reach each other.
type Network interface {
	// Launch starts a host. It may be called concurrently.
	Launch(ctx context.Context, spec HostSpec) (*Host, error)
	// Remove is called once every host is closed.
	Remove() error
}

// HostSpec says what a host needs.
type HostSpec struct {
	Name string
	// Python asks for this machine's python3 on the host's PATH.
	Python bool
	// Shell asks for /bin/sh and the usual tools.
	Shell bool
	// Disk asks for confine.Disk, and Accounts for the right to look into the processes of other users.
	Disk, Accounts bool
	// Folders hold executables of this machine that must run on the host.
	Folders []string
	// Image, if set, is the local image that the host is made from. Only Docker heeds it.
	Image string
}

// Host is a running agent.
type Host struct {
	*agent.Client
	// Address is where the host's daemons listen.
	Address string
	// Saltsim is the command that, from the user's shell, runs a saltsim that sees the host's folder.
	Saltsim []string
	// OwnFiles says that files outside the host's folder, such as /etc/hosts, are not the machine's.
	OwnFiles bool
	gone     func() error
}

// Close ends all that runs on the host. It is gone once its network is removed.
func (h *Host) Close() error {
	_ = h.Client.Close() // It fails only if the pipe is closed already.
	return h.gone()
}

// pipe joins an agent's output and input. Closing it closes the input.
type pipe struct {
	io.Reader
	io.WriteCloser
}
