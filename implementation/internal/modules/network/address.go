package network

import (
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// addressFunctions are the part of the network module that only calculates.
func addressFunctions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("network.ip_in_subnet", "Return whether an address lies in a network.", ipInSubnet).AsLookup(),
		execution.Plain("network.convert_cidr", "Return a network's address, netmask and broadcast address.", convertCIDR).AsLookup(),
		execution.Plain("network.calc_net", "Return the network of an address and netmask, in CIDR form.", calcNet).AsLookup(),
		execution.Plain("network.is_private", "Return whether an address is not publicly routed.", ofAddress(isPrivate)).AsLookup(),
		execution.Plain("network.is_loopback", "Return whether an address is a loopback address.", ofAddress(netip.Addr.IsLoopback)).AsLookup(),
		execution.Plain("network.reverse_ip", "Return the name under which DNS keeps an address's PTR record.", ofAddress(reverseName)).AsLookup(),
	}
}

type ipArg struct {
	IP string `arg:"ip_addr,required"`
}

type cidrArg struct {
	CIDR string `arg:"cidr,required"`
}

func ofAddress[R any](describe func(netip.Addr) R) func(ipArg) (R, error) {
	return func(a ipArg) (none R, _ error) {
		address, err := netip.ParseAddr(a.IP)
		if err != nil {
			return none, function.BadArguments("'%s' does not appear to be an IPv4 or IPv6 address", a.IP)
		}
		return describe(address), nil
	}
}

// parseNetwork reads an address alone, or with a prefix length or a netmask.
func parseNetwork(text string) (netip.Prefix, error) {
	host, suffix, _ := strings.Cut(text, "/")
	if address, err := netip.ParseAddr(host); err == nil && suffix == "" {
		suffix = strconv.Itoa(address.BitLen())
	} else if mask, err := netip.ParseAddr(suffix); err == nil {
		if ones, bits := net.IPMask(mask.AsSlice()).Size(); bits > 0 {
			suffix = strconv.Itoa(ones)
		}
	}
	network, err := netip.ParsePrefix(host + "/" + suffix)
	if err != nil {
		return network, function.BadArguments("'%s' does not appear to be an IPv4 or IPv6 network", text)
	}
	return network.Masked(), nil
}

func netmask(network netip.Prefix) string {
	return net.IP(net.CIDRMask(network.Bits(), network.Addr().BitLen())).String()
}

func lastAddress(network netip.Prefix) string {
	raw := network.Addr().AsSlice()
	for i, mask := range net.CIDRMask(network.Bits(), network.Addr().BitLen()) {
		raw[i] |= ^mask
	}
	return net.IP(raw).String()
}

// isPrivate follows Python, for which the reserved and documentation ranges are private too.
func isPrivate(address netip.Addr) bool {
	reserved := strings.Fields("0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 2001:db8::/32")
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() ||
		slices.ContainsFunc(reserved, func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) })
}

func reverseName(address netip.Addr) string {
	labels, zone := strings.Split(address.String(), "."), ".in-addr.arpa"
	if address.Is6() {
		labels, zone = strings.Split(hex.EncodeToString(address.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

func ipInSubnet(a struct {
	ipArg
	cidrArg
}) (bool, error) {
	network, _ := parseNetwork(a.CIDR) // an invalid network contains nothing
	return ofAddress(network.Contains)(a.ipArg)
}

func convertCIDR(a cidrArg) (*value.Map, error) {
	network, err := parseNetwork(a.CIDR)
	if err != nil {
		return nil, err
	}
	return value.NewMap("network", network.Addr().String(), "netmask", netmask(network), "broadcast", lastAddress(network)), nil
}

func calcNet(a struct {
	ipArg
	Netmask string `arg:"netmask"`
}) (string, error) {
	network, err := parseNetwork(strings.TrimSuffix(a.IP+"/"+a.Netmask, "/"))
	return network.String(), err
}
