package filters

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func networkFilters() Table {
	return Table{
		"is_ip":              isAddress(0),
		"is_ipv4":            isAddress(4),
		"is_ipv6":            isAddress(6),
		"ipaddr":             func(v any, c *call) any { return eachAddress(v, c.TextOr("options", ""), 0, address.text) },
		"ipv4":               func(v any, c *call) any { return eachAddress(v, c.TextOr("options", ""), 4, address.text) },
		"ipv6":               func(v any, c *call) any { return eachAddress(v, c.TextOr("options", ""), 6, address.text) },
		"ip_host":            aboutNetwork(func(a address) any { return a.String() }),
		"network_hosts":      aboutNetwork(address.hosts),
		"network_size":       aboutNetwork(address.size),
		"ipwrap":             bracket,
		"filter_by_networks": withinNetworks,
		"gen_mac": onText(func(prefix string, _ *call) string {
			return prefix + ":" + strings.ToUpper(net.HardwareAddr(randomBytes(3)).String())
		}),
		"mac_str_to_bytes": onText(func(mac string, _ *call) object.Bytes {
			if len(mac) == 17 {
				mac = strings.ReplaceAll(mac, mac[2:3], "")
			}
			raw, err := hex.DecodeString(mac)
			if err != nil || len(raw) != 6 {
				object.Raise("Invalid MAC address")
			}
			return object.Bytes(raw)
		}),
	}
}

// address is an IP address, and its network if it was written with one.
type address struct {
	netip.Prefix
	bare netip.Addr // with its zone; not valid if there was a network
}

func parseAddress(v any) (address, bool) {
	text, _ := object.AsText(v)
	host, mask, hasMask := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(host)
	if err != nil || !hasMask {
		return address{netip.PrefixFrom(ip, ip.BitLen()), ip}, err == nil
	}
	if dotted, err := netip.ParseAddr(mask); err == nil && dotted.Is4() {
		if ones, bits := net.IPMask(dotted.AsSlice()).Size(); bits > 0 {
			mask = fmt.Sprint(ones)
		}
	}
	prefix, err := netip.ParsePrefix(host + "/" + mask)
	return address{Prefix: prefix}, err == nil
}

func (a address) text() any {
	if a.bare.IsValid() {
		return a.bare.String()
	}
	return a.String()
}

func (a address) size() any {
	return object.Integer(new(big.Int).Lsh(big.NewInt(1), uint(a.Addr().BitLen()-a.Bits())))
}

func (a address) hosts() any {
	const mostHostBits = 20
	hostBits := a.Addr().BitLen() - a.Bits()
	if hostBits > mostHostBits {
		object.Raise("the network %s is larger than the limit of %d hosts", a.Prefix, 1<<mostHostBits)
	}
	var hosts []any
	for ip := a.Masked().Addr(); a.Contains(ip); ip = ip.Next() {
		hosts = append(hosts, ip.String())
	}
	if hostBits > 1 && a.Addr().Is4() {
		hosts = hosts[1 : len(hosts)-1]
	} else if hostBits > 1 {
		hosts = hosts[1:]
	}
	return object.NewList(hosts)
}

func (a address) within(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool {
		return netip.MustParsePrefix(network).Contains(a.Addr())
	})
}

// satisfies checks a comma-separated list of options, such as "private, loopback".
func (a address) satisfies(options string) bool {
	// The ranges that Python's ipaddress calls private are more than those of RFC 1918.
	const private = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 " +
		"192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 " +
		"::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10"
	for option := range strings.SplitSeq(options, ",") {
		holds := true
		switch strings.TrimSpace(option) {
		case "global", "public":
			holds = !a.within(private)
		case "private":
			holds = a.within(private)
		case "link-local", "linklocal", "link_local", "ll":
			holds = a.Addr().IsLinkLocalUnicast()
		case "loopback", "lo":
			holds = a.Addr().IsLoopback()
		case "multicast":
			holds = a.Addr().IsMulticast()
		case "reserved":
			holds = a.within("240.0.0.0/4") || a.Addr().Is6() && !a.within("2000::/3 fc00::/7 fe80::/9 ff00::/8")
		case "site-local", "site_local", "sl":
			holds = a.within("fec0::/10")
		case "unspecified":
			holds = a.Addr().IsUnspecified()
		}
		if !holds {
			return false
		}
	}
	return true
}

// matchAddress parses v if it is of the version (4, 6, or 0 for either) and satisfies the options.
func matchAddress(v any, options string, version int) (address, bool) {
	a, ok := parseAddress(v)
	return a, ok && (version == 0 || a.Addr().Is4() == (version == 4)) && a.satisfies(options)
}

func isAddress(version int) object.Filter {
	return func(v any, c *call) any {
		_, ok := matchAddress(v, c.TextOr("options", ""), version)
		return ok
	}
}

// eachAddress converts one matching address, or those of a list with IPv4 first. Anything else gives None.
func eachAddress(v any, options string, version int, convert func(address) any) any {
	if a, ok := matchAddress(v, options, version); ok {
		return convert(a)
	}
	if !slices.Contains([]string{"list", "tuple", "generator"}, object.TypeName(v)) {
		return nil
	}
	var four, six []any
	for _, item := range object.Items(v) {
		if a, ok := matchAddress(item, options, version); ok && a.Addr().Is4() {
			four = append(four, convert(a))
		} else if ok {
			six = append(six, convert(a))
		}
	}
	return object.NewList(append(four, six...))
}

func aboutNetwork(convert func(address) any) object.Filter {
	return func(v any, c *call) any {
		result := eachAddress(v, c.TextOr("options", ""), c.IntOr("version", 0), func(a address) any {
			return c.Engine.Made(convert(a))
		})
		if !object.Truth(result) {
			return nil
		}
		return result
	}
}

func bracket(v any, _ *call) any {
	wrap := func(item any) any {
		if _, ok := matchAddress(item, "", 6); ok {
			return "[" + object.Text(item) + "]"
		}
		return item
	}
	if kind := object.TypeName(v); kind == "list" || kind == "tuple" {
		return object.NewList(mapped(object.Items(v), wrap))
	}
	return wrap(v)
}

func withinNetworks(v any, c *call) any {
	networks := c.Arg("networks")
	if networks == nil {
		return v
	}
	parse := func(v any) address {
		a, ok := parseAddress(v)
		if !ok {
			object.Raise("%s does not appear to be an IPv4 or IPv6 address", object.Repr(v))
		}
		return a
	}
	filter := func(addresses any) any {
		return object.NewList(kept(object.Items(addresses), func(item any) bool {
			return slices.ContainsFunc(object.Items(networks), func(network any) bool { return parse(network).Contains(parse(item).Addr()) })
		}))
	}
	interfaces, ok := v.(*object.Dict)
	if !ok {
		return filter(v)
	}
	filtered := &object.Dict{}
	for name, addresses := range interfaces.All() {
		filtered.Set(name, filter(addresses))
	}
	return filtered
}
