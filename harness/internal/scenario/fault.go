package scenario

import (
	"slices"
	"time"

	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Faults last as long as their step.
type Faults struct {
	Place
	Latency   *Latency   `yaml:"latency"`
	Bandwidth *Bandwidth `yaml:"bandwidth"`
	Reset     *Links     `yaml:"reset"`
	BlackHole *Links     `yaml:"black-hole"`
	Partition *Links     `yaml:"partition"`
	Refuse    *Links     `yaml:"refuse"`
	Vanish    *Links     `yaml:"vanish"`

	Pause  []string    `yaml:"pause"`
	Kill   []string    `yaml:"kill"`
	Limits *NodeLimits `yaml:"limits"`

	Offline        *Offline        `yaml:"offline"`
	StalledReaders *StalledReaders `yaml:"stalled-readers"`
	// StalledListeners connect to the master's event socket and never read.
	StalledListeners int `yaml:"stalled-listeners"`
}

// Links selects the connections between some nodes and their masters. What is left out selects all.
type Links struct {
	Place
	Nodes  []string `yaml:"nodes"`
	Master string   `yaml:"master"`
}

// Selects reports whether the link between a node and a master is one of them.
func (l Links) Selects(node, master string) bool {
	return (len(l.Nodes) == 0 || slices.Contains(l.Nodes, node)) && (l.Master == "" || l.Master == master)
}

// Latency delays data in each direction.
type Latency struct {
	Links
	Delay  time.Duration `yaml:"delay,required"`
	Jitter time.Duration `yaml:"jitter"`
}

// Bandwidth limits each connection to Rate bytes a second in each direction.
type Bandwidth struct {
	Links
	Rate Amount `yaml:"rate,required"`
}

// NodeLimits lowers the limits of a running daemon.
type NodeLimits struct {
	Limits
	Node string `yaml:"node,required"`
}

// Offline disconnects a share of some fleets, or of all.
type Offline struct {
	Place
	Nodes []string `yaml:"nodes"`
	Share float64  `yaml:"share,required"`
}

// StalledReaders has some virtual minions stop reading jobs.
type StalledReaders struct {
	Place
	Nodes []string `yaml:"nodes"`
	Count int      `yaml:"count,required"`
}

// LinkFault is a fault of the network, and where it is.
type LinkFault struct {
	Links
	netfault.Fault
}

// OnLinks lists the faults of the network.
func (f Faults) OnLinks() []LinkFault {
	var all []LinkFault
	if l := f.Latency; l != nil {
		all = append(all, LinkFault{l.Links, netfault.Fault{Kind: netfault.Latency, Delay: l.Delay, Jitter: l.Jitter}})
	}
	if b := f.Bandwidth; b != nil {
		all = append(all, LinkFault{b.Links, netfault.Fault{Kind: netfault.Bandwidth, Rate: int64(b.Rate)}})
	}
	for _, plain := range []struct {
		links *Links
		kind  netfault.Kind
	}{
		{f.Reset, netfault.Reset}, {f.BlackHole, netfault.BlackHole}, {f.Vanish, netfault.Vanish},
		{f.Partition, netfault.Partition}, {f.Refuse, netfault.Refuse},
	} {
		if plain.links != nil {
			all = append(all, LinkFault{*plain.links, netfault.Fault{Kind: plain.kind}})
		}
	}
	return all
}

// Any reports whether there is a fault at all.
func (f Faults) Any() bool {
	return len(f.OnLinks())+len(f.Pause)+len(f.Kill)+f.StalledListeners > 0 || f.Limits != nil || f.Offline != nil || f.StalledReaders != nil
}

// Proxied says whether the link between a node and a master needs a proxy, and whether that needs toxiproxy.
func (s *Scenario) Proxied(node, master string) (proxied, toxic bool) {
	for _, step := range s.AllSteps() {
		for _, fault := range step.Faults.OnLinks() {
			if fault.Selects(node, master) {
				proxied, toxic = true, toxic || fault.Kind.Toxic()
			}
		}
	}
	return proxied || s.Nodes[node].ByName, toxic
}
