package scenario

import "slices"

// FrontOf names the master that stands for a master's cluster in `masters`. Outside a cluster that is the master itself.
func (s *Scenario) FrontOf(master string) string {
	if s.Nodes[master].Cluster {
		return s.DefaultMaster()
	}
	return master
}

// PeersOf lists the other masters of a master's cluster.
func (s *Scenario) PeersOf(master string) (peers []string) {
	for _, node := range s.NodesWith(Master) {
		if node.Name != master && s.FrontOf(node.Name) == s.FrontOf(master) {
			peers = append(peers, node.Name)
		}
	}
	return peers
}

func (v *Validator) cluster(node Node) {
	for _, name := range append(slices.Clone(node.Masters), node.Host) {
		if v.Nodes[name].Cluster {
			v.Problem(node.Line, "node %s: %s is behind its cluster's balancer; name %s instead", node.Name, name, v.DefaultMaster())
		}
	}
	switch {
	case node.Role != Master || len(v.PeersOf(node.Name)) == 0:
	case node.Cluster && node.Files != nil:
		v.Problem(node.Line, "node %s: a cluster's masters share a host, so give the files to %s", node.Name, v.DefaultMaster())
	case node.OwnKey:
		v.Problem(node.Line, "node %s: a cluster's masters sign with the cluster's key, so own-key does not go with them", node.Name)
	}
}
