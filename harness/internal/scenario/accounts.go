package scenario

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

var accountName = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)

// Home is the folder of an account, below that of its host.
func Home(account string) string { return "home/" + account }

// AccountsOn gives those that are made on the host of a node, each with its further groups.
func (s *Scenario) AccountsOn(name string) map[string][]string {
	hostOf := func(n Node) string { return cmp.Or(s.HostOf(n), n.Name) }
	accounts := map[string][]string{}
	for _, node := range s.NodesWith(Master, Minion) {
		if hostOf(node) != hostOf(s.Nodes[name]) {
			continue
		}
		if _, listed := accounts[node.User]; node.User != "" && !listed {
			accounts[node.User] = nil
		}
		maps.Copy(accounts, node.Accounts)
	}
	return accounts
}

// NeedsAccounts reports whether any host gets some.
func (s *Scenario) NeedsAccounts() bool {
	return slices.ContainsFunc(s.NodesWith(Master, Minion), func(n Node) bool { return n.User != "" || len(n.Accounts) > 0 })
}

func (v *Validator) accounts(node Node) {
	for _, name := range append(slices.Sorted(maps.Keys(node.Accounts)), node.User) {
		if name == "root" || name != "" && !accountName.MatchString(name) {
			v.Problem(node.Line, "node %s: %q cannot be a new account; give a name in small letters, other than root", node.Name, name)
		}
		for _, group := range node.Accounts[name] {
			v.Account(node.Line, node.Name, group)
		}
	}
	if node.User != "" && node.Config.Map().Has("user") {
		v.Problem(node.Line, "node %s has user both as a key and in its config", node.Name)
	}
}

// Account wants a name to be root's, or that of an account on a node's host.
func (v *Validator) Account(line int, node, name string) {
	v.OneOf(line, "account", name, append(slices.Collect(maps.Keys(v.AccountsOn(node))), "root"))
}
