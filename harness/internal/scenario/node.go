package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/sim/x/document"
)

// Role is what a node runs.
type Role string

// The roles.
const (
	Master Role = "master"
	API    Role = "api"
	Syndic Role = "syndic"
	Minion Role = "minion"
	Fleet  Role = "fleet"
	Git    Role = "git"
	Web    Role = "http"
	SSHD   Role = "sshd"
	// proxy stands for a minion with a ProxyType.
	proxy Role = "proxy"
)

// HelperRoles are the servers that are no part of Salt.
var HelperRoles = []Role{Git, Web, SSHD}

// DaemonRoles are the roles that have a process of their own, in the order in which they start.
var DaemonRoles = []Role{Master, API, Syndic, Minion}

// RootMark stands for the folder of a node's host.
const RootMark = "@ROOT@"

// Node is a daemon, a helper, or a fleet of virtual minions.
type Node struct {
	Place
	// Name is the node's key in the file, and a real minion's or a syndic's id.
	Name string
	// Role defaults to fleet if Virtual is given, else to the node's name.
	Role   Role `yaml:"role" oneof:"master api syndic minion proxy fleet git http sshd"`
	Config Data `yaml:"config"`
	// Target is the node's own Salt, if it is not the command's.
	Target string `yaml:"target"`
	// Masters are those that a minion, or a syndic connects to, or that a fleet is spread over.
	Masters []string `yaml:"masters"`
	// Host is the master that a syndic serves.
	Host string `yaml:"host"`
	// Cluster joins a master to the default master's cluster.
	Cluster bool `yaml:"cluster"`
	// Count makes that many minions of the node.
	Count *int `yaml:"count"`
	// OnMaster puts a minion on its first master's host, with its configuration in the same folder.
	OnMaster bool            `yaml:"on-master"`
	ByName   bool            `yaml:"by-name"`
	OwnKey   bool            `yaml:"own-key"`
	Start    *bool           `yaml:"start"`
	Reap     *bool           `yaml:"reap"`
	Limits   Limits          `yaml:"limits"`
	Files    map[string]File `yaml:"files"`
	Setup    string          `yaml:"setup"`
	// User is the account that the daemon changes to. Accounts are further ones on its host, each with its groups.
	User     string              `yaml:"user"`
	Accounts map[string][]string `yaml:"accounts"`
	// ProxyType makes a minion a proxy minion, and Controls a deltaproxy of the proxy minions with those ids.
	ProxyType string   `yaml:"proxytype"`
	Controls  []string `yaml:"controls"`
	// Server is the one that salt-api runs.
	Server string `yaml:"server" oneof:"cherrypy tornado"`

	Virtual *int `yaml:"virtual"`
	// Prefix starts the ids of a fleet.
	Prefix string `yaml:"prefix"`
	// Profile names a fleet's profile, or is one. ProfileText is its text once the scenario is loaded.
	Profile     document.Excerpt `yaml:"profile"`
	ProfileText []byte
}

// Limits are the resource limits of each of a daemon's processes. Zero leaves one as it is.
type Limits struct {
	Place
	OpenFiles int  `yaml:"open-files" doc:"The most descriptors that each process may hold."`
	Memory    Size `yaml:"memory" doc:"RLIMIT_DATA of each process."`
}

// StartsAtOnce reports whether the node comes up with the site.
func (n Node) StartsAtOnce() bool { return n.Start == nil || *n.Start }

// Program is the executable of a daemon.
func (n Node) Program() string {
	if n.ProxyType != "" {
		return "salt-proxy"
	}
	return "salt-" + string(n.Role)
}

// HostOf names the master whose host the node shares, or is "".
func (s *Scenario) HostOf(n Node) string {
	switch {
	case n.Role == API, n.Cluster:
		return s.DefaultMaster()
	case n.OnMaster && len(n.Masters) > 0:
		return n.Masters[0]
	}
	return n.Host
}

// NodesWith returns the nodes of the given roles, sorted by name.
func (s *Scenario) NodesWith(roles ...Role) []Node {
	var nodes []Node
	for _, node := range s.Nodes {
		if slices.Contains(roles, node.Role) {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// DefaultMaster names the master that nodes and steps use unless they say otherwise.
func (s *Scenario) DefaultMaster() string {
	if named := s.Nodes[string(Master)]; named.Role == Master && !named.Cluster {
		return string(Master)
	}
	syndics := s.NodesWith(Syndic)
	for _, master := range s.NodesWith(Master) {
		if !master.Cluster && !slices.ContainsFunc(syndics, func(syndic Node) bool { return syndic.Host == master.Name }) {
			return master.Name
		}
	}
	return ""
}

// Above lists the masters whose jobs reach a master through syndics.
func (s *Scenario) Above(master string) []string {
	found := []string{master}
	syndics := s.NodesWith(Syndic)
	for i := 0; i < len(found); i++ {
		for _, syndic := range syndics {
			for _, upper := range syndic.Masters {
				if syndic.Host == found[i] && !slices.Contains(found[1:], upper) {
					found = append(found, upper)
				}
			}
		}
	}
	return found[1:]
}

// ShardName names a fleet's nth shard, counted from 1.
func (n Node) ShardName(number int) string { return fmt.Sprintf("%s@%d", n.Name, number) }

// ShardMaster deals a fleet's shards to its masters in turn.
func (n Node) ShardMaster(number int) string { return n.Masters[(number-1)%len(n.Masters)] }

// Reaches reports whether a master's jobs get to a real minion or a shard.
func (s *Scenario) Reaches(master, node string) bool {
	name, suffix, _ := strings.Cut(node, "@")
	masters := s.Nodes[name].Masters
	if number, err := strconv.Atoi(suffix); err == nil && number > 0 && len(masters) > 0 {
		masters = []string{s.Nodes[name].ShardMaster(number)}
	}
	return len(masters) == 0 || slices.ContainsFunc(masters, func(own string) bool {
		return own == s.FrontOf(master) || slices.Contains(s.Above(own), s.FrontOf(master))
	})
}

// VirtualMinions is the size of all fleets together.
func (s *Scenario) VirtualMinions() int {
	total := 0
	for _, node := range s.NodesWith(Fleet) {
		total += *node.Virtual
	}
	return total
}

// VirtualMinionsOf is about the number of virtual minions that connect to one master.
func (s *Scenario) VirtualMinionsOf(master string) int {
	total := 0
	for _, node := range s.NodesWith(Fleet) {
		if slices.Contains(node.Masters, master) {
			total += (*node.Virtual + len(node.Masters) - 1) / len(node.Masters)
		}
	}
	return total
}
