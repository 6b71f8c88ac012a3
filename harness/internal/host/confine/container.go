package confine

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// embeddedDNS is where Docker answers in every container of a network of the user's. Before 26.0 it passes questions on
// to the machine's resolver, even from an internal network.
var embeddedDNS = &net.IPNet{IP: net.IPv4(127, 0, 0, 11), Mask: net.CIDRMask(32, 32)}

// ContainerCommand is the first command of a container, which must have CAP_NET_ADMIN. It closes what the engine
// leaves open, gives up that capability, and becomes saltsim with the arguments.
func ContainerCommand(args ...string) []string {
	return append([]string{Subcommand, containerStep}, args...)
}

func sealContainer(args []string) error {
	// An engine can be set up to put an init of its own first.
	if os.Getpid() != 1 && os.Getppid() != 1 {
		return errors.New(Subcommand + " is only for saltsim itself")
	}
	// The local table is looked at first, and this is more specific than its route for all of loopback.
	if err := netlink.RouteAdd(&netlink.Route{Dst: embeddedDNS, Type: unix.RTN_UNREACHABLE, Table: unix.RT_TABLE_LOCAL}); err != nil {
		return fmt.Errorf("cannot cut off Docker's DNS server: %w", err)
	}
	if err := removeDefaultRoutes(); err != nil {
		return fmt.Errorf("cannot remove the container's default route: %w", err)
	}
	if err := makeUsualFolders(); err != nil {
		return err
	}
	// Not every engine's own filter refuses as much. Without CAP_SYS_ADMIN, a filter takes this promise.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return execConfined(append([]string{os.Args[0]}, args...), os.Environ())
}

// removeDefaultRoutes is for older engines, which give one even on an internal network. No gateway answers there, so
// each connection to the outside would wait for seconds, and broadcasts would take it to the machine's bridge.
func removeDefaultRoutes() error {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_ALL)
	for _, route := range routes {
		if route.Gw != nil {
			err = errors.Join(err, netlink.RouteDel(&route))
		}
	}
	return err
}
