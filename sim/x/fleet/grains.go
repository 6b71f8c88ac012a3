package fleet

import (
	"math/rand/v2"
	"net/netip"

	"github.com/saltsim/saltsim/implementation/value"
)

type system struct {
	OS       string `salt:"os"`
	Family   string `salt:"os_family"`
	Release  string `salt:"osrelease"`
	Major    int    `salt:"osmajorrelease"`
	Codename string `salt:"oscodename"`
}

var systems = []system{
	{"Debian", "Debian", "12", 12, "bookworm"},
	{"Ubuntu", "Debian", "24.04", 24, "noble"},
	{"Rocky", "RedHat", "9.4", 9, "Blue Onyx"},
}

type grains struct {
	ID     string `salt:"id"`
	Host   string `salt:"host"`
	FQDN   string `salt:"fqdn"`
	Kernel string `salt:"kernel"`
	system
	Architecture string   `salt:"cpuarch"`
	CPUs         int      `salt:"num_cpus"`
	Memory       int      `salt:"mem_total"`
	IPv4         []string `salt:"ipv4"`
	Simulated    bool     `salt:"saltsim"`
}

// grains follow from the seed and the minion's number, so a fleet need not keep them in memory.
func (m *minion) grains() *value.Map {
	random := rand.New(rand.NewPCG(m.fleet.config.Seed, uint64(m.number)))
	id, cpus := m.client.ID(), 1<<random.IntN(5)
	return value.From(grains{
		ID: id, Host: id, FQDN: id + ".example.test", Kernel: "Linux", system: systems[random.IntN(len(systems))],
		Architecture: "x86_64", CPUs: cpus, Memory: 2048 * cpus, IPv4: []string{"127.0.0.1", m.address()}, Simulated: true,
	}).(*value.Map)
}

// address lies in 198.18.0.0/15, which is set aside for benchmarks. Nothing is ever sent to it.
func (m *minion) address() string {
	return netip.AddrFrom4([4]byte{198, 18 + byte(m.number>>16&1), byte(m.number >> 8), byte(m.number)}).String()
}
