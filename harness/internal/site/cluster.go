package site

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// A cluster's masters share the default master's host, and so its files. Each listens on a loopback address of its
// own, and a balancer takes the host's.

// clusterFolder is cluster_pki_dir, below the host's root.
const clusterFolder = "master/cluster-pki"

type clusterOptions struct {
	// ID is the master's address, by which its peers know it.
	ID      string   `salt:"id"`
	Cluster string   `salt:"cluster_id"`
	Peers   []string `salt:"cluster_peers"`
	PKIDir  string   `salt:"cluster_pki_dir"`
	Port    int      `salt:"cluster_pool_port"`
	// The masters have one root_dir, since Salt moves any folder below it that is not there already.
	PIDFile string `salt:"pidfile"`
	LogFile string `salt:"log_file"`
}

// address is where a master itself listens.
func (d *Daemon) address() string { return cmp.Or(d.behindBalancer, d.Host.Address) }

// openCluster starts the balancer, if the site has a cluster.
func (s *Site) openCluster(ctx context.Context) error {
	front := s.Master()
	peers := s.spec.Scenario.PeersOf(front.Name)
	if len(peers) == 0 {
		return nil
	}
	balancer := agent.Balancer{Address: front.Host.Address, Ports: []int{s.port(publishPort), s.port(requestPort)}}
	for i, name := range append([]string{front.Name}, peers...) {
		d := s.Daemon(name)
		if d.behindBalancer = netfault.SpareLoopback(); d.Cluster {
			d.peerFolder = fmt.Sprint("peer-", i)
		}
		balancer.Masters = append(balancer.Masters, d.behindBalancer)
	}
	return front.Host.Balance(ctx, balancer)
}

// clusterOptions returns the layers that a master needs for its cluster: one, or none.
func (s *Site) clusterOptions(master *Daemon) ([]any, error) {
	if master.behindBalancer == "" {
		return nil, nil
	}
	options := clusterOptions{
		ID: master.address(), Cluster: "saltsim", PKIDir: filepath.Join(master.Host.Info.Root, clusterFolder), Port: s.port(clusterPort),
		PIDFile: filepath.Join(master.rootDir(), master.peerFolder, "pid"), LogFile: filepath.Join(master.rootDir(), master.peerFolder, "log"),
	}
	for _, name := range s.spec.Scenario.PeersOf(master.Name) {
		options.Peers = append(options.Peers, s.Daemon(name).address())
	}
	return []any{options}, master.Release().CheckCluster()
}
