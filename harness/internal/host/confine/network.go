package confine

import (
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
)

const device = "eth0"

// address is from a range that is kept for examples (RFC 5737), so it is no real machine's.
var address = &net.IPNet{IP: net.IPv4(192, 0, 2, 10), Mask: net.CIDRMask(32, 32)}

// raiseNetwork gives a new network namespace its loopback, on which the site talks, and a device that leads nowhere.
func raiseNetwork() error {
	loopback, err := netlink.LinkByName("lo")
	if err == nil {
		err = netlink.LinkSetUp(loopback)
	}
	if err != nil {
		return fmt.Errorf("cannot bring up the loopback of a network namespace: %w", err)
	}
	// As in Docker, any user may then serve on port 53, which a fault of the resolver does. It says so if it cannot.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	return addDevice()
}

// addDevice is for templates, which often take the first of network.ip_addrs, where Salt leaves out loopback.
// A kernel may lack any of these kinds, and a site can do without.
func addDevice() error {
	named := netlink.NewLinkAttrs()
	named.Name = device
	for _, link := range []netlink.Link{&netlink.Dummy{LinkAttrs: named}, &netlink.Bridge{LinkAttrs: named}} {
		if netlink.LinkAdd(link) != nil {
			continue
		}
		// A link-local address would turn up in the middle of a run. The kernel may have no IPv6.
		_ = os.WriteFile("/proc/sys/net/ipv6/conf/"+device+"/disable_ipv6", []byte("1"), 0)
		if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: address}); err != nil {
			return err
		}
		return netlink.LinkSetUp(link)
	}
	return nil
}
