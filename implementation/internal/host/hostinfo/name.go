package hostinfo

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"
)

// dnsTimeout bounds the one DNS query that a host's name can need.
const dnsTimeout = 2 * time.Second

// Identity is what a host is called.
type Identity struct {
	Hostname  string
	FQDN      string
	Addresses []netip.Addr // those that FQDN resolves to
}

// Identify finds the host's full name in /etc/hosts. It asks DNS only for a name that is not there
// and that DNS could know: one with a dot, or with a search domain to complete it.
func Identify() Identity {
	hostname, _ := os.Hostname()
	identity := Identity{Hostname: hostname, FQDN: hostname}
	for _, row := range Rows("/etc/hosts") {
		address, err := netip.ParseAddr(row[0])
		if err != nil || !slices.Contains(row[1:], hostname) {
			continue
		}
		identity.Addresses = append(identity.Addresses, address)
		full := slices.IndexFunc(row[1:], func(name string) bool {
			return strings.Contains(name, ".") && !strings.HasPrefix(name, "localhost")
		})
		if full >= 0 && !strings.Contains(identity.FQDN, ".") {
			identity.FQDN = row[1+full]
		}
	}
	if len(identity.Addresses) == 0 {
		identity.askDNS()
	}
	return identity
}

func (i *Identity) askDNS() {
	var candidates []string
	if strings.Contains(i.Hostname, ".") {
		candidates = []string{i.Hostname}
	} else {
		for _, domain := range ReadResolver().Search {
			if domain = strings.Trim(domain, "."); domain != "" {
				candidates = append(candidates, i.Hostname+"."+domain)
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), dnsTimeout)
	defer cancel()
	for _, name := range candidates {
		if addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name+"."); err == nil {
			i.FQDN = name
			for _, address := range addresses {
				i.Addresses = append(i.Addresses, address.Unmap())
			}
			return
		}
	}
}

// ReverseNames asks DNS what the host's addresses are called.
func ReverseNames(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	var names []string
	for _, iface := range Interfaces() {
		for _, prefix := range iface.Addresses {
			if !prefix.Addr().IsGlobalUnicast() {
				continue
			}
			found, _ := net.DefaultResolver.LookupAddr(ctx, prefix.Addr().String())
			for _, name := range found {
				names = append(names, strings.TrimSuffix(name, "."))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolver is the content of /etc/resolv.conf.
type Resolver struct {
	Nameservers               []netip.Addr
	Domain                    string
	Search, Sortlist, Options []string
}

// ReadResolver reads /etc/resolv.conf.
func ReadResolver() Resolver {
	var resolver Resolver
	for _, row := range Rows("/etc/resolv.conf") {
		if len(row) < 2 {
			continue
		}
		switch row[0] {
		case "nameserver":
			if address, err := netip.ParseAddr(row[1]); err == nil {
				resolver.Nameservers = append(resolver.Nameservers, address)
			}
		case "domain":
			resolver.Domain = row[1]
		case "search":
			resolver.Search = row[1:]
		case "sortlist":
			resolver.Sortlist = append(resolver.Sortlist, row[1:]...)
		case "options":
			resolver.Options = append(resolver.Options, row[1:]...)
		}
	}
	return resolver
}
