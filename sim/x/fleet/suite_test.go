package fleet_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// TestMain lets the test binary be saltgo's master.
func TestMain(m *testing.M) {
	if slices.Contains(saltgo.Tools, os.Args[0]) {
		os.Exit(saltgo.Main(os.Args, saltgo.Parts{}))
	}
	os.Exit(m.Run())
}

func TestFleet(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(5 * time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "fleet")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

var key = sync.OnceValue(func() *protocol.Key { return must(protocol.GenerateKey()) })

// daemon is a master or a minion with a folder of its own. salt is the folder of Salt's executables, or "" for saltgo.
type daemon struct {
	salt, role, dir string
	process         *exec.Cmd
}

func newDaemon(salt, role, config string) *daemon {
	d := &daemon{salt: salt, role: role, dir: must(os.MkdirTemp("", "f"))} // Short, for the sockets below it.
	DeferCleanup(os.RemoveAll, d.dir)
	DeferCleanup(d.stop)
	d.write(role, fmt.Sprintf("root_dir: %s\nenable_fqdns_grains: false\n%s\n", d.dir, config))
	return d
}

func (d *daemon) write(name, text string) {
	path := filepath.Join(d.dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
}

func (d *daemon) start() {
	d.process = exec.Command(filepath.Join(d.salt, "salt-"+d.role), "-c", d.dir)
	if d.salt == "" {
		d.process.Path, d.process.Err = must(os.Executable()), nil
	}
	d.process.Stdout, d.process.Stderr = GinkgoWriter, GinkgoWriter
	d.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	d.process.WaitDelay = time.Second
	Expect(d.process.Start()).To(Succeed())
}

func (d *daemon) stop() {
	if d.process != nil {
		Expect(syscall.Kill(-d.process.Process.Pid, syscall.SIGKILL)).To(Succeed())
		_ = d.process.Wait() // It was killed.
		d.process = nil
	}
}

// master accepts every key, and serves the built-in site from the folders states and pillar.
type master struct {
	*daemon
	port, publishPort int
	client            *client.Client
}

// freePort lies below the ephemeral range, so that no connection takes it meanwhile.
func freePort() int {
	for {
		port := 5000 + rand.IntN(5000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}

func startMaster(salt, config string) *master {
	m := &master{port: freePort(), publishPort: freePort()}
	m.daemon = newDaemon(salt, "master", config)
	m.write("master.d/site.conf", fmt.Sprintf("interface: 127.0.0.1\nret_port: %d\npublish_port: %d\nauto_accept: true\n"+
		"file_roots: {base: [%[3]s/states]}\npillar_roots: {base: [%[3]s/pillar]}\n", m.port, m.publishPort, m.dir))
	m.write("etc/salt/pki/master/master.pem", string(key().PEM()))
	m.write("etc/salt/pki/master/master.pub", key().Public().PEM())
	Expect(os.CopyFS(m.dir, must(fs.Sub(fixtures.FS, "profiles/site")))).To(Succeed())
	m.client = must(client.Open(filepath.Join(m.dir, "master")))
	DeferCleanup(m.client.Close)
	m.serve()
	return m
}

func (m *master) serve() {
	m.start()
	Eventually(func() error {
		_, err := m.client.Publish(context.Background(), client.Job{Target: "nobody", Function: "test.ping"})
		return err
	}).WithPolling(100 * time.Millisecond).Should(MatchError(client.ErrNoMinions))
}

// run publishes a job to a glob, and returns the answers by minion.
func (m *master) run(target, function string, args ...any) []client.Return {
	GinkgoHelper()
	return must(m.client.Run(context.Background(), client.Job{Target: target, Function: function, Args: args, Timeout: 5 * time.Minute}))
}

// watched is a running fleet with what its Observer has seen.
type watched struct {
	*fleet.Fleet
	stop func()

	mu                sync.Mutex
	requests          map[string]int
	states            map[string][]fleet.JobState // by job id
	skipped           []string
	resent, lacked    map[string]int
	signIns, connects int
}

// startFleet completes a configuration for this master. Unless it is Manual, all minions have joined on return.
func (m *master) startFleet(config fleet.Config) *watched {
	GinkgoHelper()
	w := &watched{requests: map[string]int{}, states: map[string][]fleet.JobState{}, resent: map[string]int{}, lacked: map[string]int{}}
	locked := func(change func()) {
		w.mu.Lock()
		defer w.mu.Unlock()
		change()
	}
	config.Master, config.Key = fmt.Sprint("127.0.0.1:", m.port), key()
	config.Logger = slog.New(slog.NewTextHandler(GinkgoWriter, nil))
	config.Observer.Request = func(_, cmd string, _ time.Duration, _ error) { locked(func() { w.requests[cmd]++ }) }
	config.Observer.Job = func(e fleet.JobEvent) { locked(func() { w.states[e.JID] = append(w.states[e.JID], e.State) }) }
	config.Observer.Skipped = func(file string) { locked(func() { w.skipped = append(w.skipped, file) }) }
	config.Observer.Resent = func(_, cmd string) { locked(func() { w.resent[cmd]++ }) }
	config.Observer.Lacked = func(_, what string) { locked(func() { w.lacked[what]++ }) }
	config.Observer.SignIn = func(string, time.Duration, error) { locked(func() { w.signIns++ }) }
	config.Observer.Connected = func(string) { locked(func() { w.connects++ }) }
	w.Fleet = must(fleet.New(config))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- w.Run(ctx) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-ended).To(Succeed())
	})
	DeferCleanup(w.stop)
	if !config.Manual {
		Eventually(w.OnlineCount).Should(Equal(config.Shard.Count))
	}
	return w
}

// takeRequests returns the requests since its last call.
func (w *watched) takeRequests() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.requests)
	return maps.Clone(w.requests)
}

// seen reads a figure each time that it is called.
func (w *watched) seen(figure func() int) func() int {
	return func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return figure()
	}
}

func (w *watched) statesOf(jid string) func() []fleet.JobState {
	return func() []fleet.JobState {
		w.mu.Lock()
		defer w.mu.Unlock()
		return slices.Clone(w.states[jid])
	}
}

// minions configures a fleet whose state runs take no time, unless the lines of profile say otherwise.
func minions(prefix string, count int, lines string) fleet.Config {
	GinkgoHelper()
	if lines == "" {
		lines = "functions: {state.apply: {}}"
	}
	if !strings.Contains(lines, "startup:") {
		lines += "\nstartup: 0"
	}
	if !strings.Contains(lines, "job_start:") {
		lines += "\njob_start: 0"
	}
	return fleet.Config{
		Prefix: prefix, Shard: fleet.Shard{First: 1, Count: count},
		Profile: must(profile.Parse("profile.yaml", []byte("format: 1\n"+lines))),
	}
}
