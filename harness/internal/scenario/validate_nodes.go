package scenario

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/sim/x/profile"
)

// MaxMinions bounds one fleet.
const MaxMinions = 1_000_000

const maxRealMinions = 1000

func (v *Validator) nodes() {
	for _, node := range v.Nodes {
		v.name(node.Line, "node", node.Name)
		if node.Role != Fleet && !slices.Contains(slices.Concat(DaemonRoles, HelperRoles), node.Role) {
			v.Problem(node.Line, "node %s needs `role: master`, `api`, `syndic`, `minion`, `proxy`, `git`, `http` or `sshd`, or `virtual: N`", node.Name)
			continue
		} else if (node.Role == Fleet) != (node.Virtual != nil) {
			v.Problem(node.Line, "node %s: `virtual: N` goes with the fleet role, and with no other", node.Name)
		}
		if node.Virtual != nil {
			v.Within(node.Line, "virtual", *node.Virtual, 0, MaxMinions)
			v.name(node.Line, "prefix", node.Prefix)
		}
		if node.Count != nil {
			v.Within(node.Line, "count", *node.Count, 1, maxRealMinions)
		}
		v.Options(node.Line, "node "+node.Name, node.Role, node.Config)
		v.fleetOptions(node)
		v.Limits(node.Limits)
		v.keysFitRole(node)
		v.connections(node)
		v.cluster(node)
		v.accounts(node)
		v.controls(node)
		v.againstOthers(node)
	}
	if v.Nodes == nil {
		v.Problem(v.Line, `scenario: "nodes" is missing`)
	} else if len(v.Nodes) > 0 && len(v.NodesWith(Master)) == 0 {
		v.Problem(v.Line, "nodes: there is no master")
	} else if len(v.Nodes) > 0 && v.DefaultMaster() == "" {
		v.Problem(v.Line, "nodes: every master has a syndic or `cluster`, so none is at the top")
	}
}

func (v *Validator) fleetOptions(node Node) {
	if node.Role != Fleet {
		return
	}
	for name, setting := range node.Config.Map().All() {
		if err := profile.CheckOption(fmt.Sprint(name), setting); err != nil {
			v.Problem(node.Line, "node %s: %v", node.Name, err)
		}
	}
}

// Limits refuses those that no daemon could run under.
func (v *Validator) Limits(limits Limits) {
	if limits.OpenFiles != 0 {
		v.Within(limits.Line, "open-files", limits.OpenFiles, 8, 1<<20)
	}
	if limits.Memory != 0 && limits.Memory < 1<<20 {
		v.Problem(limits.Line, "memory: %.0f bytes is less than any process needs; write a size such as 200MB", limits.Memory)
	}
}

func (v *Validator) keysFitRole(node Node) {
	for _, key := range []struct {
		name  string
		given bool
		roles []Role
	}{
		{"masters", len(node.Masters) > 0, []Role{Minion, Syndic, Fleet}},
		{"host", node.Host != "", []Role{Syndic}},
		{"count", node.Count != nil, []Role{Minion}},
		{"on-master", node.OnMaster, []Role{Minion}},
		{"by-name", node.ByName, []Role{Minion}},
		{"own-key", node.OwnKey, []Role{Master}},
		{"cluster", node.Cluster, []Role{Master}},
		{"start", node.Start != nil, []Role{Minion, API, Syndic}},
		{"target", node.Target != "", DaemonRoles},
		{"reap", node.Reap != nil, DaemonRoles},
		{"limits", node.Limits.Line != 0, DaemonRoles},
		{"files", node.Files != nil, slices.Concat([]Role{Fleet}, DaemonRoles, HelperRoles)},
		{"config", node.Config.Value != nil, append([]Role{Fleet}, DaemonRoles...)},
		{"user", node.User != "", []Role{Master, Minion}},
		{"accounts", node.Accounts != nil, []Role{Master, Minion}},
		{"proxytype", node.ProxyType != "", []Role{Minion}},
		{"server", node.Server != "", []Role{API}},
		{"setup", node.Setup != "", DaemonRoles},
		{"profile", node.Profile != "", []Role{Fleet}},
	} {
		if key.given && !slices.Contains(key.roles, node.Role) {
			v.Problem(node.Line, "node %s: %s does not go with the role %s", node.Name, key.name, node.Role)
		}
	}
}

func (v *Validator) controls(node Node) {
	if len(node.Controls) > 0 && node.ProxyType == "" {
		v.Problem(node.Line, "node %s: controls goes with the role proxy", node.Name)
	} else if len(node.Controls) > 0 && !v.HasTree("pillar") {
		v.Problem(node.Line, "node %s: Salt takes the proxytype of each id that it controls from pillar, as in {proxy: {proxytype: dummy}}", node.Name)
	}
	for i, id := range node.Controls {
		v.name(node.Line, "proxy", id)
		controlsIt := func(other Node) bool { return other.Name < node.Name && slices.Contains(other.Controls, id) }
		if _, isNode := v.Nodes[id]; isNode || slices.Contains(node.Controls[:i], id) || slices.ContainsFunc(v.NodesWith(Minion), controlsIt) {
			v.Problem(node.Line, "node %s: the id %s is taken", node.Name, id)
		}
	}
}

func (v *Validator) connections(node Node) {
	v.EachOf(node.Line, "master", node.Masters, Master)
	v.EachOf(node.Line, "master", []string{node.Host}, Master)
	switch {
	case len(slices.Compact(slices.Sorted(slices.Values(node.Masters)))) < len(node.Masters):
		v.Problem(node.Line, "node %s names a master twice", node.Name)
	case node.ByName && node.OnMaster:
		v.Problem(node.Line, "node %s: by-name needs a host of its own, so it does not go with on-master", node.Name)
	case node.Role == Syndic && node.Host == "":
		v.Problem(node.Line, "syndic %s needs `host`, the master that it serves", node.Name)
	case node.Role == Syndic && slices.Contains(v.Above(node.Host), node.Host):
		v.Problem(node.Line, "syndic %s leads back to its own master %s", node.Name, node.Host)
	}
}

func (v *Validator) againstOthers(node Node) {
	hasMinionFile := func(n Node) bool { return n.Role == Syndic || n.OnMaster }
	for _, other := range v.Nodes {
		switch {
		case other.Name >= node.Name:
		case node.Role == API && other.Role == API:
			v.Problem(node.Line, "node %s: a site has only one api", node.Name)
		case node.Role == Fleet && other.Role == Fleet && node.Prefix == other.Prefix:
			v.Problem(node.Line, "fleets %s and %s need different prefixes", other.Name, node.Name)
		case hasMinionFile(node) && hasMinionFile(other) && v.HostOf(node) == v.HostOf(other):
			v.Problem(node.Line, "node %s: only one minion or syndic can be on a master", node.Name)
		}
	}
}
