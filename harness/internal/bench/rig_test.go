package bench

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/netfault"
	"github.com/saltsim/saltsim/sim/x/profile"
)

const patience = 10 * time.Minute

// rig is a master with default settings and a two-key Jinja pillar, alone on a loopback address.
type rig struct {
	*testing.B
	side, bin, dir, address string
	wiring                  wiring
	master                  *keeper.Tree
	client                  *client.Client
}

// wiring is how jobs get to minions.
type wiring struct {
	transport string
	filtering bool
}

var zeromq = wiring{transport: "zeromq"}

func newRig(b *testing.B, side string, w wiring) *rig {
	if side == salt && os.Getenv("SALTSIM_SALT") == "" {
		b.Skip("SALTSIM_SALT does not name a directory of Salt's executables")
	}
	dir, err := os.MkdirTemp("", "bench") // short, for the sockets' sake
	r := &rig{B: b, side: side, bin: os.Getenv("SALTSIM_SALT"), dir: dir, address: netfault.SpareLoopback(), wiring: w}
	r.check(err)
	b.Cleanup(func() { os.RemoveAll(dir) })
	if side != salt {
		r.bin = b.TempDir()
		r.check(exec.Command(programOf(b, side, "saltgo"), "link", r.bin).Run())
	}
	shared := fmt.Sprintf("root_dir: %s\nenable_fqdns_grains: false\ntransport: %s\nzmq_filtering: %t\n", dir, w.transport, w.filtering)
	r.write("master", shared+fmt.Sprintf("interface: %s\nauto_accept: true\npillar_roots: {base: [%[2]s/pillar]}\nfile_roots: {base: [%[2]s/salt]}\n", r.address, dir))
	r.write("minion", shared+fmt.Sprintf("id: real\nmaster: %s\n", r.address))
	r.write("pillar/top.sls", "base: {'*': [node]}\n")
	r.write("pillar/node.sls", "name: {{ grains['id'] }}\nfamily: {{ grains['os_family'] }}\n")

	r.master = r.start(filepath.Join(r.bin, "salt-master"), "-c", dir)
	r.until("the master's port", func() bool {
		conn, err := net.Dial("tcp", r.requestPort())
		return err == nil && conn.Close() == nil
	})
	r.awaitIdle()
	r.client, err = client.Open(filepath.Join(dir, "master"))
	r.check(err)
	b.Cleanup(func() { r.client.Close() })
	return r
}

func (r *rig) requestPort() string { return r.address + ":4506" }

func (r *rig) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o755))
	r.check(os.WriteFile(path, []byte(text), 0o644))
}

// start runs a daemon until the benchmark ends.
func (r *rig) start(argv ...string) *keeper.Tree {
	tree, err := keeper.Start(built(r.B, "saltsim"), keeper.Command{Argv: argv, Env: os.Environ(), Dir: r.dir})
	r.check(err)
	r.Cleanup(tree.Kill)
	return tree
}

func (r *rig) until(what string, ready func() bool) {
	for start := time.Now(); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

// cpu is what all of the master's processes have used so far.
func (r *rig) cpu() time.Duration { return probe.Below(r.master.Root, probe.Activity).CPU }

// awaitIdle lets the master finish what it has been given, so that this is counted with the work that caused it.
func (r *rig) awaitIdle() {
	r.until("the master to fall idle", func() bool {
		before := r.cpu()
		time.Sleep(500 * time.Millisecond)
		return r.cpu()-before <= 20*time.Millisecond
	})
}

// spend gives the master's CPU time for some work.
func (r *rig) spend(work func()) time.Duration {
	before := r.cpu()
	work()
	r.awaitIdle()
	return r.cpu() - before
}

// megabytes is the PSS of a process tree.
func megabytes(tree *keeper.Tree) (total float64) {
	for _, p := range probe.Below(tree.Root, probe.Usage).Processes {
		total += float64(p.PSS) / (1 << 20)
	}
	return total
}

// join signs in virtual minions for the first time, each with a key of its own.
func (r *rig) join(minions int) {
	key, err := protocol.GenerateKey()
	r.check(err)
	instant, err := profile.Parse("instant", []byte(profile.InstantText()))
	r.check(err)
	ready := make(chan struct{}, minions)
	f, err := fleet.New(fleet.Config{
		Master: r.requestPort(), Transport: r.wiring.transport, Filtering: r.wiring.filtering, Prefix: "sim-",
		Shard: fleet.ShardOf(minions, 1, 1), Key: key, OwnKeys: true, Profile: instant, Logger: slog.New(slog.DiscardHandler),
		Ready: func(string) { ready <- struct{}{} },
	})
	r.check(err)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(ctx) }) // A fleet that gives up is never ready.
	r.Cleanup(func() { stop(); running.Wait() })
	for range minions {
		select {
		case <-ready:
		case <-time.After(patience):
			r.Fatal("the fleet did not join")
		}
	}
}

// ping gives the seconds from publishing to the last return, and insists on them all.
func (r *rig) ping(target string, minions int) float64 {
	start := time.Now()
	answers, err := r.client.Run(r.Context(), client.Job{Target: target, Function: "test.ping", Timeout: time.Minute})
	took := time.Since(start)
	r.check(err)
	for _, answer := range answers {
		if answer.Value == true {
			minions--
		}
	}
	if minions != 0 {
		r.Fatalf("%d minions did not answer", minions)
	}
	return took.Seconds()
}

// pings publishes until the master has used enough CPU for its clock, which ticks every 10 ms.
// It gives the median seconds of a ping, and the master's CPU seconds per return.
func (r *rig) pings(target string, minions int) (took, cpuPerReturn float64) {
	r.ping(target, minions)
	r.awaitIdle()
	var times []float64
	before := r.cpu()
	spent := r.spend(func() {
		for len(times) < 5 || r.cpu()-before < 2*time.Second {
			for range max(1, 100/minions) {
				times = append(times, r.ping(target, minions))
			}
		}
	})
	return median(times), spent.Seconds() / float64(len(times)*minions)
}
