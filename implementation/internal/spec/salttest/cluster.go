package salttest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

// A Cluster is masters on 127.0.0.2 and the following addresses, behind a balancer on 127.0.0.1.
type Cluster struct {
	Masters []*Master
	// PKIDir is cluster_pki_dir.
	PKIDir string
}

// NewCluster configures a master of each install, with options in YAML laid over the usual ones, and starts the balancer.
func NewCluster(options string, installs ...Install) *Cluster {
	GinkgoHelper()
	shared, ports := fixture.TempDir(), FreePorts(3)
	c := &Cluster{PKIDir: shared + "/pki"}
	fixture.Tree(c.PKIDir, "cluster.pem", string(fixture.OtherKey().PEM()), "cluster.pub", fixture.OtherKey().Public().PEM()+"\n")
	var hosts []string
	for i := range installs {
		hosts = append(hosts, fmt.Sprint("127.0.0.", i+2))
	}
	for i, install := range installs {
		// Salt moves a sock_dir that is much longer than cachedir into that, where the masters would share it.
		c.Masters = append(c.Masters, NewMaster(install, fmt.Sprintf(
			"root_dir: /\nid: %[1]s\ninterface: %[1]s\ncluster_id: spec\ncluster_peers: [%s]\ncluster_pki_dir: %s\ncachedir: %s/shared-cache\n"+
				"publish_port: %d\nret_port: %d\ncluster_pool_port: %d\npidfile: %[4]s/%[1]s.pid\nlog_file: %[4]s/%[1]s.log\nkey_logfile: %[4]s/key.log\n%[8]s",
			hosts[i], strings.Join(slices.Delete(slices.Clone(hosts), i, i+1), ", "), c.PKIDir, shared, ports[0], ports[1], ports[2], options)))
	}
	balance(ports[0], hosts)
	balance(ports[1], hosts)
	return c
}

// Start starts every master.
func (c *Cluster) Start() *Cluster {
	GinkgoHelper()
	for _, master := range c.Masters {
		master.Start()
	}
	return c
}

// balance deals each connection to a port to the next host that takes it.
func balance(port int, hosts []string) {
	listener := fixture.Must(net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)))
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	var turn atomic.Int64
	go peer.Serve(ctx, listener, slog.Default(), func(client net.Conn) {
		for range hosts {
			master, err := net.Dial("tcp", net.JoinHostPort(hosts[turn.Add(1)%int64(len(hosts))], strconv.Itoa(port)))
			if err != nil {
				continue
			}
			defer master.Close()
			go func() {
				_, _ = io.Copy(master, client) // either end may close
				master.Close()
			}()
			_, _ = io.Copy(client, master)
			return
		}
	})
}
