package hostinfo

import (
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Interface is one network interface.
type Interface struct {
	Name      string
	Up        bool
	Broadcast bool
	MAC       string
	Addresses []netip.Prefix
}

// Interfaces lists the network interfaces, or none if the kernel will not say.
func Interfaces() []Interface {
	links, _ := net.Interfaces()
	addresses := addressesByIndex()
	all := make([]Interface, len(links))
	for i, link := range links {
		mac := link.HardwareAddr.String()
		if link.Flags&net.FlagLoopback != 0 {
			mac = "00:00:00:00:00:00"
		}
		all[i] = Interface{
			Name: link.Name, MAC: mac, Addresses: addresses[link.Index],
			Up: link.Flags&net.FlagUp != 0, Broadcast: link.Flags&net.FlagBroadcast != 0,
		}
	}
	return all
}

// addressesByIndex asks once for all addresses. net.Interface.Addrs would fetch the whole table for
// each interface, which is quadratic on a host with hundreds of containers.
func addressesByIndex() map[int][]netip.Prefix {
	table, _ := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	messages, _ := syscall.ParseNetlinkMessage(table)
	addresses := map[int][]netip.Prefix{}
	for _, message := range messages {
		if message.Header.Type != syscall.RTM_NEWADDR || len(message.Data) < syscall.SizeofIfAddrmsg {
			continue
		}
		attributes, _ := syscall.ParseNetlinkRouteAttr(&message)
		var address netip.Addr
		for _, attribute := range attributes {
			// On a point-to-point link IFA_ADDRESS is the peer's.
			if kind := attribute.Attr.Type; kind == syscall.IFA_LOCAL || kind == syscall.IFA_ADDRESS && !address.IsValid() {
				address, _ = netip.AddrFromSlice(attribute.Value)
			}
		}
		if bits, index := int(message.Data[1]), int(binary.NativeEndian.Uint32(message.Data[4:])); address.IsValid() {
			addresses[index] = append(addresses[index], netip.PrefixFrom(address, bits))
		}
	}
	return addresses
}

// AddressTexts returns the addresses that keep accepts, sorted, without repeats, and never nil.
func AddressTexts(addresses []netip.Addr, keep func(netip.Addr) bool) []string {
	sorted := slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare))
	texts := []string{}
	for _, address := range sorted {
		if keep(address) {
			texts = append(texts, address.String())
		}
	}
	return texts
}

// Route is one entry of the kernel's main routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // unspecified for a network that is directly attached
	Interface   string
}

// Routes lists the usable IPv4 routes and then the IPv6 ones.
func Routes() []Route {
	var routes []Route
	for _, row := range Rows("/proc/net/route") {
		if len(row) < 8 || row[0] == "Iface" {
			continue
		}
		bits, _ := net.IPMask(hexAddress(row[7]).AsSlice()).Size()
		routes = append(routes, Route{netip.PrefixFrom(hexAddress(row[1]), bits), hexAddress(row[2]), row[0]})
	}
	for _, row := range Rows("/proc/net/ipv6_route") {
		if len(row) < 10 || row[9] == "lo" || strings.HasPrefix(row[0], "ff") {
			continue
		}
		bits, _ := strconv.ParseInt(row[1], 16, 0)
		routes = append(routes, Route{netip.PrefixFrom(hexAddress(row[0]), int(bits)), hexAddress(row[4]), row[9]})
	}
	return routes
}

// hexAddress reads an address from the route files, where IPv4 is in the machine's byte order.
func hexAddress(text string) netip.Addr {
	raw, _ := hex.DecodeString(text)
	if len(raw) == net.IPv4len {
		raw = binary.NativeEndian.AppendUint32(nil, binary.BigEndian.Uint32(raw))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address
}
