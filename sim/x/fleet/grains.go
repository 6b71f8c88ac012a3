package fleet

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/saltsim/saltsim/implementation/value"
)

const domain = "example.test"

// grains are the profile's, over those that tell this minion from the others.
func (m *minion) grains() *value.Map {
	address, fqdn, unique := m.address(), m.id+"."+domain, sha256.Sum256([]byte(m.id))
	interfaces := value.NewMap("lo", []any{"127.0.0.1"}, "eth0", []any{address})
	master, _, _ := net.SplitHostPort(m.fleet.config.Master)
	identity := value.NewMap(
		"id", m.id, "saltsim", true, "host", m.id, "localhost", m.id, "nodename", m.id, "domain", domain, "fqdn", fqdn,
		"fqdns", []any{fqdn}, "master", master, "server_id", m.number, "machine_id", fmt.Sprintf("%x", unique[:16]),
		"uuid", fmt.Sprintf("%x-%x-%x-%x-%x", unique[16:20], unique[20:22], unique[22:24], unique[24:26], unique[26:]),
		"ipv4", []any{"127.0.0.1", address}, "ipv6", []any{"::1"}, "fqdn_ip4", []any{address}, "fqdn_ip6", []any{},
		"ip_interfaces", interfaces, "ip4_interfaces", interfaces, "ip6_interfaces", value.NewMap("lo", []any{"::1"}, "eth0", []any{}),
		"hwaddr_interfaces", value.NewMap("lo", "00:00:00:00:00:00", "eth0", "02:"+net.HardwareAddr(unique[:5]).String()),
		"saltversion", m.fleet.release.version(), "saltversioninfo", []any{int64(m.fleet.release), int64(0)},
	)
	if member := m.fleet.config.member(m.number); member.Grains != nil {
		return member.grainsOver(identity)
	}
	return m.fleet.config.Profile.GrainsOf(m.fleet.config.Seed, m.number, identity)
}

func (r release) version() string { return strconv.Itoa(int(r)) + ".0" }

// address lies in 198.18.0.0/15, which is set aside for benchmarks. Nothing is ever sent to it.
func (m *minion) address() string {
	return netip.AddrFrom4([4]byte{198, 18 + byte(m.number>>16&1), byte(m.number >> 8), byte(m.number)}).String()
}
