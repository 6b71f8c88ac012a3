// Package confine keeps what runs in a site from changing this machine or reaching beyond the site.
//
// On the process runtime a holder process owns the site's user and network namespaces, and starts each host in mount,
// PID, IPC and UTS namespaces of its own, on a copy of the machine's files. A container has most of that from its
// engine, and closes the rest itself. Either way the last step gives up the privileges that could undo the work, and
// becomes the agent.
package confine

import (
	"errors"
	"fmt"
	"os"
)

// Subcommand is the argument with which saltsim runs itself as one of the steps below.
const Subcommand = "__confine"

const (
	holderStep    = "holder"
	hostStep      = "host"
	containerStep = "container"
)

// Main is the process of one step.
func Main(args []string) error {
	// Started by hand, a step would work on the machine's own mounts and network.
	if os.Getpid() != 1 && args[0] != containerStep {
		return errors.New(Subcommand + " is only for saltsim itself")
	}
	switch args[0] {
	case holderStep:
		return hold(args[1], args[2:])
	case hostStep:
		return becomeHost(args[1])
	case containerStep:
		return sealContainer(args[1:])
	}
	return fmt.Errorf("%s has no step %q", Subcommand, args[0])
}
