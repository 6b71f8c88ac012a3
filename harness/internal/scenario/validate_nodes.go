package scenario

import (
	"slices"
)

// MaxMinions bounds one fleet.
const MaxMinions = 1_000_000

const maxRealMinions = 1000

func (v validator) nodes() {
	for _, node := range v.Nodes {
		v.name(node.Line, "node", node.Name)
		if node.Role != Fleet && !slices.Contains(DaemonRoles, node.Role) {
			v.problems.add(node.Line, "node %s needs `role: master`, `api`, `syndic` or `minion`, or `virtual: N`", node.Name)
			continue
		} else if (node.Role == Fleet) != (node.Virtual != nil) {
			v.problems.add(node.Line, "node %s: `virtual: N` goes with the fleet role, and with no other", node.Name)
		}
		if node.Virtual != nil {
			v.within(node.Line, "virtual", *node.Virtual, 0, MaxMinions)
			v.name(node.Line, "prefix", node.Prefix)
		}
		if node.Count != nil {
			v.within(node.Line, "count", *node.Count, 1, maxRealMinions)
		}
		if node.Config.Value != nil && (node.Config.Map() == nil || node.Role == Fleet) {
			v.problems.add(node.Line, "node %s: config must be a mapping of Salt's options, and a fleet has none", node.Name)
		}
		for _, option := range ReservedOptions {
			if node.Config.Map().Has(option) {
				v.problems.add(node.Line, "node %s: the option %q is set by the harness", node.Name, option)
			}
		}
		v.limits(node.Limits)
		v.keysFitRole(node)
		v.connections(node)
		v.againstOthers(node)
	}
	if len(v.Nodes) > 0 && len(v.NodesWith(Master)) == 0 {
		v.problems.add(v.Line, "nodes: there is no master")
	} else if len(v.Nodes) > 0 && v.DefaultMaster() == "" {
		v.problems.add(v.Line, "nodes: every master has a syndic, so none is at the top")
	}
}

func (v validator) limits(limits Limits) {
	if limits.OpenFiles != 0 {
		v.within(limits.Line, "open-files", limits.OpenFiles, 8, 1<<20)
	}
	if limits.Memory != 0 && limits.Memory < 1<<20 {
		v.problems.add(limits.Line, "memory: %.0f bytes is less than any process needs; write a size such as 200MB", limits.Memory)
	}
}

func (v validator) keysFitRole(node Node) {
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
		{"start", node.Start != nil, []Role{Minion, API, Syndic}},
		{"reap", node.Reap != nil, DaemonRoles},
		{"limits", node.Limits.Line != 0, DaemonRoles},
		{"files", node.Files != nil, DaemonRoles},
		{"setup", node.Setup != "", DaemonRoles},
		{"profile", node.Profile != "", []Role{Fleet}},
	} {
		if key.given && !slices.Contains(key.roles, node.Role) {
			v.problems.add(node.Line, "node %s: %s does not go with the role %s", node.Name, key.name, node.Role)
		}
	}
}

func (v validator) connections(node Node) {
	v.eachOf(node.Line, "master", node.Masters, Master)
	v.oneOf(node.Line, "master", node.Host, v.namesWith(Master))
	switch {
	case len(slices.Compact(slices.Sorted(slices.Values(node.Masters)))) < len(node.Masters):
		v.problems.add(node.Line, "node %s names a master twice", node.Name)
	case node.ByName && node.OnMaster:
		v.problems.add(node.Line, "node %s: by-name needs a host of its own, so it does not go with on-master", node.Name)
	case node.Role == Syndic && node.Host == "":
		v.problems.add(node.Line, "syndic %s needs `host`, the master that it serves", node.Name)
	case node.Role == Syndic && slices.Contains(v.Above(node.Host), node.Host):
		v.problems.add(node.Line, "syndic %s leads back to its own master %s", node.Name, node.Host)
	}
}

func (v validator) againstOthers(node Node) {
	hasMinionFile := func(n Node) bool { return n.Role == Syndic || n.OnMaster }
	for _, other := range v.Nodes {
		switch {
		case other.Name >= node.Name:
		case node.Role == API && other.Role == API:
			v.problems.add(node.Line, "node %s: a site has only one api", node.Name)
		case node.Role == Fleet && other.Role == Fleet && node.Prefix == other.Prefix:
			v.problems.add(node.Line, "fleets %s and %s need different prefixes", other.Name, node.Name)
		case hasMinionFile(node) && hasMinionFile(other) && v.HostOf(node) == v.HostOf(other):
			v.problems.add(node.Line, "node %s: only one minion or syndic can be on a master", node.Name)
		}
	}
}

// eachOf wants every name to be that of a node with one of the roles.
func (v validator) eachOf(line int, kind string, names []string, roles ...Role) {
	for _, name := range names {
		v.oneOf(line, kind, name, v.namesWith(roles...))
	}
}
