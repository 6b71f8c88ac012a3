package salttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

// Key returns the key pair that every master and minion of a suite shares.
func Key() *wire.PrivateKey { return fixture.Key() }

// A Master serves the directories salt/ and pillar/ under its Dir, and keeps its keys in pki/.
type Master struct {
	Daemon
	// ConfigFile is the master's configuration file, and Config what it says.
	ConfigFile string
	Config     *config.Master
}

// NewMaster configures a master, with options in YAML laid over the usual ones. It starts nothing.
func NewMaster(install Install, options string) *Master {
	GinkgoHelper()
	// Ginkgo's temporary directories can be too deep for the 107 bytes of a socket's path.
	dir, err := os.MkdirTemp("", "salt")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, dir)
	s := &Master{Daemon: Daemon{Install: install, Dir: dir, tool: "salt-master"}}
	s.stopAtCleanup()
	ports := FreePorts(2)
	s.ConfigFile = s.configure("master", options,
		"id", "test_master", "interface", "127.0.0.1", "publish_port", ports[0], "ret_port", ports[1], "worker_threads", 3,
		"token_file", filepath.Join(dir, "token"),
		"file_roots", value.NewMap("base", []any{filepath.Join(dir, "salt")}),
		"pillar_roots", value.NewMap("base", []any{filepath.Join(dir, "pillar")}))
	s.Config, err = config.LoadMaster(s.ConfigFile)
	Expect(err).NotTo(HaveOccurred())
	if install != Go() && s.Config.Transport != "zeromq" {
		// Salt 3008 admits no minion over TCP or WebSocket with its worker pools, and does not start on ZeroMQ without them.
		s.Write("master.d/pools.conf", "worker_pools_enabled: False\n")
	}
	return s
}

func (d *Daemon) configure(role, options string, pairs ...any) string {
	GinkgoHelper()
	settings := value.NewMap(append(pairs, "root_dir", d.Dir, "enable_fqdns_grains", false,
		"pki_dir", filepath.Join(d.Dir, "pki"), "cachedir", filepath.Join(d.Dir, "cache"), "sock_dir", filepath.Join(d.Dir, "sock"))...)
	given, err := yamldoc.Load([]byte(options), "options")
	Expect(err).NotTo(HaveOccurred())
	if given != nil {
		pyval.Update(settings, given.(*value.Map), false)
	}
	d.Write("pki/"+role+".pem", string(Key().PEM()))
	d.Write("pki/"+role+".pub", Key().Public().PEM()+"\n")
	return d.Write(role, yamldoc.Dump(settings, yamldoc.DumpOptions{}))
}

// Start starts the master and waits until it answers.
func (s *Master) Start() *Master {
	GinkgoHelper()
	s.Launch()
	client := localclient.New(s.Config)
	defer client.Close()
	s.await(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		listener, err := client.Events(ctx, "")
		if err != nil {
			return err
		}
		listener.Close()
		return client.Ping(ctx)
	})
	return s
}

// A Minion is a minion of a Master.
type Minion struct {
	Daemon
	ID string
	// ConfigFile is the minion's configuration file.
	ConfigFile string

	master *Master
}

// AddMinion configures a minion, with options in YAML laid over the usual ones, and accepts its key. It starts nothing.
func (s *Master) AddMinion(install Install, id, options string) *Minion {
	GinkgoHelper()
	m := &Minion{Daemon: Daemon{Install: install, Dir: filepath.Join(s.Dir, "minions", id), tool: "salt-minion"}, ID: id, master: s}
	m.stopAtCleanup()
	m.ConfigFile = m.configure("minion", options,
		"id", id, "master", "127.0.0.1", "master_port", s.Config.RetPort, "transport", s.Config.Transport,
		"acceptance_wait_time", 1, "recon_default", 100, "recon_max", 200)
	s.Accept(id)
	return m
}

// Accept accepts the suite's key for a minion.
func (s *Master) Accept(id string) {
	GinkgoHelper()
	(&Daemon{Dir: s.Config.SharedPKIDir()}).Write("minions/"+id, Key().Public().PEM())
}

// Start starts the minion and waits until it answers a ping.
func (m *Minion) Start() *Minion {
	GinkgoHelper()
	m.Launch()
	m.Await()
	return m
}

// Await waits until the minion answers a ping, as it does again some time after a restart of the master.
func (m *Minion) Await() {
	GinkgoHelper()
	client := localclient.New(m.master.Config)
	defer client.Close()
	patience := 50 * time.Millisecond
	m.await(func() error {
		patience = min(patience*3/2, 5*time.Second)
		ping := localclient.Job{Target: m.ID, Function: "test.ping", Timeout: patience, GatherTimeout: time.Nanosecond}
		answers, err := client.Run(context.Background(), ping)
		if err == nil && answers[0].Silent {
			err = fmt.Errorf("%s does not answer", m.ID)
		}
		return err
	})
}
