package config

import (
	"fmt"
	"slices"
	"strings"
)

// Cluster holds the options of a master that is one of several behind a load balancer.
type Cluster struct {
	ClusterID string `salt:"cluster_id,orFalse"`
	// ClusterPeers are the other masters' ids, which are also their addresses.
	ClusterPeers    []string `salt:"cluster_peers"`
	ClusterPKIDir   string   `salt:"cluster_pki_dir,orFalse"`
	ClusterPoolPort int      `salt:"cluster_pool_port"`
	ClusterKeyPass  string   `salt:"cluster_key_pass"`
}

// InCluster reports whether the master is one of a cluster.
func (c Cluster) InCluster() bool { return c.ClusterID != "" }

// SharedPKIDir is the folder of the minions' keys, and in a cluster of all that the masters have in common.
func (m *Master) SharedPKIDir() string {
	if m.InCluster() && m.ClusterPKIDir != "" {
		return m.ClusterPKIDir
	}
	return m.PKIDir
}

func (m *Master) checkCluster() error {
	if !m.InCluster() {
		return nil
	}
	for _, id := range append([]string{m.ID}, m.ClusterPeers...) {
		if id == "" || id[0] == '.' || strings.ContainsAny(id, "/ \n") {
			return fmt.Errorf("options id and cluster_peers: in a cluster a master's id is its host name or address, and %q is neither", id)
		}
	}
	// A list that all masters share names each of them.
	m.ClusterPeers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(m.ClusterPeers))), func(peer string) bool { return peer == m.ID })
	return within("cluster_pool_port", m.ClusterPoolPort, 1, 65535)
}
