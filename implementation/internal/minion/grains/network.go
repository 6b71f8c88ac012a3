package grains

import (
	"context"
	"net/netip"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

func (c collection) addNames(ctx context.Context, reverseLookups bool) {
	identity := hostinfo.Identify()
	host, domain, _ := strings.Cut(identity.FQDN, ".")
	c.set("localhost", identity.Hostname)
	c.set("fqdn", identity.FQDN)
	c.set("host", host)
	c.set("domain", domain)
	c.set("fqdn_ip4", hostinfo.AddressTexts(identity.Addresses, netip.Addr.Is4))
	c.set("fqdn_ip6", hostinfo.AddressTexts(identity.Addresses, netip.Addr.Is6))
	var names []string
	if reverseLookups {
		names = hostinfo.ReverseNames(ctx)
	}
	c.set("fqdns", listOf(names))

	resolver := hostinfo.ReadResolver()
	all, v4, v6 := byFamily(resolver.Nameservers)
	c.set("dns", value.NewMap("nameservers", all, "ip4_nameservers", v4, "ip6_nameservers", v6,
		"sortlist", listOf(resolver.Sortlist), "domain", resolver.Domain,
		"search", listOf(resolver.Search), "options", listOf(resolver.Options)))
}

func (c collection) addNetwork() {
	macs, both, only4, only6 := value.NewMap(), value.NewMap(), value.NewMap(), value.NewMap()
	var everywhere []netip.Addr
	for _, iface := range hostinfo.Interfaces() {
		addresses := make([]netip.Addr, len(iface.Addresses))
		for i, prefix := range iface.Addresses {
			addresses[i] = prefix.Addr()
		}
		everywhere = append(everywhere, addresses...)
		all, v4, v6 := byFamily(addresses)
		both.Set(iface.Name, all)
		only4.Set(iface.Name, v4)
		only6.Set(iface.Name, v6)
		if iface.MAC != "" {
			macs.Set(iface.Name, iface.MAC)
		}
	}
	c.set("hwaddr_interfaces", macs)
	c.set("ip_interfaces", both)
	c.set("ip4_interfaces", only4)
	c.set("ip6_interfaces", only6)
	c.set("ipv4", hostinfo.AddressTexts(everywhere, netip.Addr.Is4))
	c.set("ipv6", hostinfo.AddressTexts(everywhere, netip.Addr.Is6))

	for _, name := range []string{"ip_gw", "ip4_gw", "ip6_gw"} {
		c.set(name, false)
	}
	for _, route := range hostinfo.Routes() {
		name := "ip6_gw"
		if route.Destination.Addr().Is4() {
			name = "ip4_gw"
		}
		if route.Destination.Bits() != 0 || c.At(name) != false {
			continue
		}
		c.set("ip_gw", true)
		c.set(name, true)
		if !route.Gateway.IsUnspecified() {
			c.set(name, route.Gateway.String())
		}
	}
}

// byFamily lists addresses in their given order.
func byFamily(addresses []netip.Addr) (all, v4, v6 []any) {
	all, v4, v6 = []any{}, []any{}, []any{}
	for _, address := range addresses {
		all = append(all, address.String())
		if address.Is4() {
			v4 = append(v4, address.String())
		} else {
			v6 = append(v6, address.String())
		}
	}
	return all, v4, v6
}

func listOf(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
