package scenario

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Needs is what a scenario's steps, faults and checks ask of the site and of the record. The engine and the site read
// this, and never the parts themselves.
type Needs struct {
	// Shell asks for /bin/sh on the daemons' hosts.
	Shell bool
	// LaterFiles are those that steps put into the masters' trees.
	LaterFiles []map[string]File
	// HostFiles are those that they put elsewhere.
	HostFiles []HostFiles
	// Gates asks for the commands saltsim-hold and saltsim-tally on the daemons' hosts.
	Gates bool
	// Tools are those that the default master's Salt must have besides the usual ones.
	Tools []string
	// Disks names the daemons whose folders go on a small disk, and Clocks those whose host's clock can be set.
	Disks, Clocks []string
	// Resolver is set if a host's files in /etc are going to be changed.
	Resolver bool
	// HarmsHosts is set by a fault that no Salt can be expected to bear without errors.
	HarmsHosts bool
	// Proxies are the links that are going to be broken.
	Proxies []Proxy
	// Disturbed names the daemons that steps start, end or signal.
	Disturbed []string
	// Targets lists, for each daemon that is given Salts of its own, the scenario's words for them.
	Targets map[string][]string
	// VirtualMinions names a part that real minions cannot play, if there is one.
	VirtualMinions string
	// StepsJoinFleet leaves the virtual minions offline until a step brings them in.
	StepsJoinFleet bool

	// SumsOnly keeps the record small however long the run: it has only the events that Filters name, and the site is
	// not watched while idle.
	SumsOnly bool
	Filters  []Filter
	// IgnoresReturns spares the wait for returns that are due.
	IgnoresReturns bool
	// Gauges lists what samples must have, by node.
	Gauges   map[string][]Gauge
	Searches []Search
	// Tracebacks asks for those in the daemons' logs.
	Tracebacks bool
	steps      map[string]*StepNeeds
}

// StepNeeds is what has to be recorded of one step.
type StepNeeds struct {
	// ExactBounds puts each event on the right side of the step's beginning and end.
	ExactBounds bool
	// Before and After ask for a sample on that side of it, and Marks for three: before, amid and after its work.
	Before, After, Marks bool
	// Connects counts the connections to the master's event bus.
	Connects bool
	// Returns waits for those of its jobs, whatever was broken meanwhile.
	Returns bool
}

// Of gives a step's needs, to add to.
func (n *Needs) Of(step string) *StepNeeds {
	if n.steps == nil {
		n.steps = map[string]*StepNeeds{}
	}
	if n.steps[step] == nil {
		n.steps[step] = &StepNeeds{}
	}
	return n.steps[step]
}

// Step gives a step's needs, to read.
func (n *Needs) Step(name string) StepNeeds {
	if needs := n.steps[name]; needs != nil {
		return *needs
	}
	return StepNeeds{}
}

// Measure asks for a measure in a node's samples.
func (n *Needs) Measure(node string, g Gauge) {
	if n.Gauges == nil {
		n.Gauges = map[string][]Gauge{}
	}
	if !slices.Contains(n.Gauges[node], g) {
		n.Gauges[node] = append(n.Gauges[node], g)
	}
}

// HostFiles are files that a step puts on a node's host.
type HostFiles struct {
	Node  string
	Files map[string]File
}

// Filter asks for the events whose tags match two globs. Those of the first get its Name if their data matches Where.
type Filter struct {
	Name          string
	Tag, OtherTag string
	Where         *Data
	// Senders asks for the id in their data too.
	Senders bool
}

// Digest stands in the record for what the events were held against. A check whose digest has changed since
// cannot be judged from that record.
func (f Filter) Digest() string {
	var where []byte
	if f.Where != nil {
		where = f.Where.JSON()
	}
	if f.Senders {
		where = append(where, " by sender"...)
	}
	return digest(f.Tag, f.OtherTag, string(where))
}

// Search asks for the lines that match a regular expression, in a node's log or in what a step's commands print.
type Search struct{ Name, Node, Step, Text string }

// TracebacksOf names, in the record, the search of a node's log for tracebacks.
func TracebacksOf(node string) string { return "tracebacks of " + node }

// Digest stands in the record for what was searched for.
func (s Search) Digest() string {
	if s.Step != "" {
		return digest("step", s.Step, s.Text)
	}
	return digest(s.Node, s.Text)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:6])
}

// Links selects the connections between some nodes and their masters. What is left out selects all.
type Links struct {
	Place
	Nodes  []string `yaml:"nodes" doc:"The minions, fleets and syndics whose links it acts on. By default all."`
	Master string   `yaml:"master" doc:"Only the links to this master."`
}

// Selects reports whether the link between a node and a master is one of them.
func (l Links) Selects(node, master string) bool {
	return (len(l.Nodes) == 0 || slices.Contains(l.Nodes, node)) && (l.Master == "" || l.Master == master)
}

// Proxy puts a proxy into some links, with toxiproxy behind it if it is Toxic.
type Proxy struct {
	Links
	Toxic bool
}

// Proxied says whether the link between a node and a master needs a proxy, and whether that needs toxiproxy.
func (s *Scenario) Proxied(node, master string) (proxied, toxic bool) {
	for _, proxy := range s.Needs.Proxies {
		if proxy.Selects(node, master) {
			proxied, toxic = true, toxic || proxy.Toxic
		}
	}
	return proxied || s.Nodes[node].ByName, toxic
}

// Disturbs reports whether a step starts, ends or signals the daemon, so that its processes may change.
func (s *Scenario) Disturbs(node string) bool {
	return slices.Contains(s.Needs.Disturbed, node) || !s.Nodes[node].StartsAtOnce()
}

func (s *Scenario) gatherNeeds(standard []StandardCheck) {
	n := &s.Needs
	for _, node := range s.Nodes {
		n.Target(node.Name, node.Target)
	}
	for _, step := range s.AllSteps() {
		if step.Action != nil {
			step.Action.Need(n, step)
		}
		for _, fault := range step.Faults {
			fault.Need(n, step)
		}
		if step.Exits != "" {
			n.Disturbed = append(n.Disturbed, step.Exits)
		}
		// Whether a job may fail depends on the step in which it was published, and so does the step that is blamed.
		if step.MayFail || step.Until != nil || step.Call.failsOnlyOnBus() {
			n.Of(step.Name).ExactBounds = true
		}
	}
	for i, check := range s.Checks {
		if check.Condition != nil {
			check.Condition.Need(n, &s.Checks[i])
		}
	}
	for _, check := range standard {
		if _, waived := s.Waive[check.Name]; waived && check.Waived != nil {
			check.Waived(n)
		}
	}
}
