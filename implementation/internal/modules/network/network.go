// Package network reports on the machine's interfaces and routes, and calculates with addresses.
package network

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the network.* functions.
func Functions() []*execution.Func {
	v4 := execution.Plain("network.ip_addrs", "List the IPv4 addresses.", addresses(netip.Addr.Is4))
	v6 := execution.Plain("network.ip_addrs6", "List the IPv6 addresses.", addresses(netip.Addr.Is6))
	mac := execution.Plain("network.hw_addr", "Return an interface's hardware address.", ofInterface(func(i hostinfo.Interface) any { return i.MAC }))
	return append(addressFunctions(),
		v4, v4.Alias("network.ipaddrs"), v6, v6.Alias("network.ipaddrs6"), mac, mac.Alias("network.hwaddr"),
		execution.Fact("network.interfaces", "Describe every interface.", interfaces),
		execution.Plain("network.interface", "Describe an interface's IPv4 addresses.", ofInterface(inet)),
		execution.Plain("network.interface_ip", "Return an interface's first IPv4 address.", ofInterface(func(i hostinfo.Interface) any {
			first, found := pyval.Traverse(inet(i), "0:address", ":")
			if !found {
				return ""
			}
			return first
		})),
		execution.Plain("network.subnets", "List the attached IPv4 networks.", subnets(netip.Addr.Is4)),
		execution.Plain("network.subnets6", "List the attached IPv6 networks.", subnets(netip.Addr.Is6)),
		execution.Plain("network.in_subnet", "Return whether the machine has an address in a network.", inSubnet),
		execution.Plain("network.routes", "List the routes.", routes(func(hostinfo.Route) bool { return true })),
		execution.Plain("network.default_route", "List the default routes.", routes(func(r hostinfo.Route) bool { return r.Destination.Bits() == 0 })),
		execution.Fact("network.arp", "Map the neighbours' hardware addresses to their IPv4 addresses.", arp),
		execution.Fact("network.get_hostname", "Return the host's name.", os.Hostname),
		execution.Fact("network.get_fqdn", "Return the host's full name.", func() (string, error) { return hostinfo.Identify().FQDN, nil }),
		function.New("network.connect", "Try a TCP connection to a host and port.", connect),
		function.New("network.ping", "Ping a host with the ping program.", ping),
	)
}

// prefixesOn returns the addresses of the interfaces that the globs select, or of all.
func prefixesOn(globs []string) (prefixes []netip.Prefix) {
	for _, iface := range hostinfo.Interfaces() {
		if len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return pyval.Fnmatch(iface.Name, glob) }) {
			prefixes = append(prefixes, iface.Addresses...)
		}
	}
	return prefixes
}

type addressArgs struct {
	Interfaces      function.CommaList `arg:"interface"`
	IncludeLoopback bool               `arg:"include_loopback"`
	CIDR            string             `arg:"cidr"`
	Type            string             `arg:"type"`
}

func addresses(inFamily func(netip.Addr) bool) func(addressArgs) ([]string, error) {
	return func(a addressArgs) (_ []string, err error) {
		var network netip.Prefix
		if a.CIDR != "" {
			if network, err = parseNetwork(a.CIDR); err != nil {
				return nil, err
			}
		}
		var all []netip.Addr
		for _, prefix := range prefixesOn(a.Interfaces) {
			all = append(all, prefix.Addr())
		}
		return hostinfo.AddressTexts(all, func(address netip.Addr) bool {
			wrongType := a.Type == "public" && isPrivate(address) || a.Type == "private" && !isPrivate(address)
			return inFamily(address) && (a.IncludeLoopback || !address.IsLoopback()) && !wrongType && (a.CIDR == "" || network.Contains(address))
		}), nil
	}
}

type subnetArgs struct {
	Interfaces function.CommaList `arg:"interfaces"`
}

func subnets(inFamily func(netip.Addr) bool) func(subnetArgs) ([]string, error) {
	return func(a subnetArgs) (texts []string, _ error) {
		prefixes := prefixesOn(a.Interfaces)
		slices.SortFunc(prefixes, func(a, b netip.Prefix) int { return a.Masked().Compare(b.Masked()) })
		for _, prefix := range prefixes {
			if inFamily(prefix.Addr()) && !prefix.Addr().IsLoopback() {
				texts = append(texts, prefix.Masked().String())
			}
		}
		return slices.Compact(texts), nil
	}
}

func inSubnet(a cidrArg) (bool, error) {
	network, err := parseNetwork(a.CIDR)
	return err == nil && slices.ContainsFunc(prefixesOn(nil), func(own netip.Prefix) bool {
		return !own.Addr().IsLoopback() && network.Contains(own.Addr())
	}), nil
}

func interfaces() (*value.Map, error) {
	all := value.NewMap()
	for _, iface := range hostinfo.Interfaces() {
		all.Set(iface.Name, describeInterface(iface))
	}
	return all, nil
}

func describeInterface(iface hostinfo.Interface) *value.Map {
	described := value.NewMap("up", iface.Up, "hwaddr", iface.MAC)
	for _, prefix := range iface.Addresses {
		address := prefix.Addr()
		family, entry := "inet6", value.NewMap("address", address.String(), "prefixlen", strconv.Itoa(prefix.Bits()), "scope", "global")
		switch {
		case address.Is4():
			family, entry = "inet", value.NewMap("address", address.String(), "netmask", netmask(prefix), "broadcast", nil, "label", iface.Name)
			if iface.Broadcast {
				entry.Set("broadcast", lastAddress(prefix))
			}
		case address.IsLoopback():
			entry.Set("scope", "host")
		case address.IsLinkLocalUnicast():
			entry.Set("scope", "link")
		}
		earlier, _ := described.At(family).([]any)
		described.Set(family, append(earlier, entry))
	}
	return described
}

func inet(iface hostinfo.Interface) any {
	if entries, ok := describeInterface(iface).Get("inet"); ok {
		return entries
	}
	return ""
}

type interfaceArg struct {
	Name string `arg:"iface,required"`
}

// ofInterface answers an unknown interface with a message, not an error, as Salt does.
func ofInterface(describe func(hostinfo.Interface) any) func(interfaceArg) (any, error) {
	return func(a interfaceArg) (any, error) {
		var names []string
		for _, iface := range hostinfo.Interfaces() {
			if iface.Name == a.Name {
				return describe(iface), nil
			}
			names = append(names, iface.Name)
		}
		return fmt.Sprintf(`Interface "%s" not in available interfaces: "%s"`, a.Name, strings.Join(names, `", "`)), nil
	}
}

type familyArg struct {
	Family string `arg:"family"`
}

type route struct {
	Family      string `salt:"addr_family"`
	Destination string `salt:"destination"`
	Gateway     string `salt:"gateway"`
	Netmask     string `salt:"netmask"`
	Flags       string `salt:"flags"`
	Interface   string `salt:"interface"`
}

func routes(wanted func(hostinfo.Route) bool) func(familyArg) ([]route, error) {
	return func(a familyArg) (found []route, _ error) {
		if a.Family != "" && a.Family != "inet" && a.Family != "inet6" {
			return nil, fmt.Errorf("Invalid address family %s", a.Family)
		}
		for _, r := range hostinfo.Routes() {
			entry := route{Family: "inet6", Destination: r.Destination.String(), Gateway: r.Gateway.String(), Flags: "UG", Interface: r.Interface}
			if r.Destination.Addr().Is4() {
				entry.Family, entry.Destination, entry.Netmask = "inet", r.Destination.Addr().String(), netmask(r.Destination)
			}
			if r.Gateway.IsUnspecified() {
				entry.Flags = "U"
			}
			if wanted(r) && cmp.Or(a.Family, entry.Family) == entry.Family {
				found = append(found, entry)
			}
		}
		return found, nil
	}
}

func arp() (*value.Map, error) {
	neighbours := value.NewMap()
	for _, row := range hostinfo.Rows("/proc/net/arp") {
		if len(row) == 6 && row[2] != "0x0" {
			neighbours.Set(row[3], row[0])
		}
	}
	return neighbours, nil
}

func connect(ctx context.Context, _ *execution.Env, a struct {
	Host    string        `arg:"host,required"`
	Port    int           `arg:"port,required"`
	Timeout time.Duration `arg:"timeout,keyword" default:"5"`
}) (*value.Map, error) {
	dialer := net.Dialer{Timeout: a.Timeout}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(a.Host, strconv.Itoa(a.Port)))
	if err != nil {
		return value.NewMap("result", false, "comment", fmt.Sprintf("Unable to connect to %s on tcp port %d: %v", a.Host, a.Port, err)), nil
	}
	defer conn.Close()
	address, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	return value.NewMap("result", true, "comment", fmt.Sprintf("Successfully connected to %s (%s) on tcp port %d", a.Host, address, a.Port)), nil
}

func ping(ctx context.Context, _ *execution.Env, a struct {
	Host          string `arg:"host,required"`
	Timeout       int    `arg:"timeout"`
	ReturnBoolean bool   `arg:"return_boolean"`
}) (any, error) {
	argv := []string{"ping", "-c", "4"}
	if a.Timeout > 0 {
		argv = append(argv, "-W", strconv.Itoa(a.Timeout))
	}
	result, err := subprocess.Run(ctx, subprocess.Command{Argv: append(argv, "--", a.Host), MergeStderr: true})
	if a.ReturnBoolean {
		return result.Code == 0, err
	}
	return strings.TrimSpace(string(result.Stdout)), err
}
