package master_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const callingRunner = `
import salt.client

def caller(path):
    return salt.client.Caller(path).cmd("test.ping")

def plain(path):
    return True
`

// The scenarios judge these from outside. Here each load meets the sound master and the defect side by side.
var _ = Describe("The seams", func() {
	const reacting = "worker_threads: 3\nreactor: ['salt/job/*/sub/*/error/*': [salt://react.sls]]"
	startWith := func(name, options string) *rig {
		var parts master.Parts
		if name != "sound" {
			defect, found := defects.Lookup(name)
			Expect(found).To(BeTrue())
			parts = defect.Parts().Master
		}
		r := configure(options, "salt/react.sls", "ping: {local.test.ping: [tgt: web]}").start(parts)
		r.events.Close() // or it would be a listener that never reads
		return r
	}
	// flood reports how many failed state returns are acknowledged before one is not, within patience.
	flood := func(m *minion, count int, patience time.Duration) int {
		failure := value.NewMap("a_|-b_|-c_|-d", value.NewMap("result", false, "comment", strings.Repeat("x", 4096)))
		for n := range count {
			ctx, cancel := context.WithTimeout(m.ctx, patience)
			err := m.Return(ctx, protocol.Return{JID: "job", Fun: "state.sls", Retcode: 2, Return: failure})
			cancel()
			if err != nil {
				return n
			}
		}
		return count
	}

	DescribeTable("a peer gets this many of six returns", func(name string, want int) {
		r := startWith(name, "worker_threads: 3\npeer: {.*: [.*]}")
		for i := range 6 {
			r.listen(r.minion(fmt.Sprint("m", i)))
		}
		peer := r.minion("peer")
		jid := at(peer.ask("minion_pub", "{tgt: 'm*', fun: test.ping, tmo: 2}"), "jid").(string)
		Eventually(r.answered(jid)).Should(HaveLen(6))
		Expect(peer.ask("pub_ret", "jid: '"+jid+"'").(*value.Map).Len()).To(Equal(want))
	},
		EntryDescription("%s: %d"),
		// Every third return is dealt to the worker that is waiting for it.
		Entry(nil, "sound", 6), Entry(nil, "peer-publish", 4), Entry(nil, "peer-publish-cache-recheck", 4),
	)

	DescribeTable("a Python runner gives this", func(name, runner string, want OmegaMatcher) {
		r := startWith(name, "runner_dirs: [$dir/runners]")
		fixture.Tree(r.dir, "runners/probe.py", callingRunner, "minion", "{id: m, master: 127.0.0.1, file_client: local, root_dir: "+r.dir+"}")
		r.events = must(eventbus.Dial(r.ctx, eventbus.MasterAddress(r.cfg.SockDir), ""))
		DeferCleanup(r.events.Close)
		jid := at(r.clear("{cmd: runner, key: $key, fun: "+runner+", kwarg: {path: "+r.dir+"/minion}}"), "jid").(string)
		Expect(r.event(jid + "/ret").At("return")).To(want)
	},
		Entry("with a Caller", "sound", "probe.caller", BeTrue()),
		Entry("with a Caller and the defect", "runner-calls-client", "probe.caller", ContainSubstring("IOLoop is already running")),
		Entry("with the defect alone", "runner-calls-client", "probe.plain", BeTrue()),
	)

	It("reactions that publish wedge only the defect, and only with a reactor", func() {
		Expect(flood(startWith("sound", reacting).minion("web"), 20, time.Minute)).To(Equal(20))
		Expect(flood(startWith("nested-publish-deadlock", "worker_threads: 3").minion("web"), 20, time.Minute)).To(Equal(20))

		r := startWith("nested-publish-deadlock", reacting)
		web := r.minion("web")
		for range 30 {
			go flood(web, 100, time.Minute)
		}
		Eventually(flood).WithArguments(web, 1, time.Second).Should(BeZero())
	})

	It("a listener that never reads wedges only the defect, until it closes", func() {
		stall := func(r *rig) net.Conn {
			listener := must(net.Dial("unix", eventbus.MasterAddress(r.cfg.SockDir).Pub))
			DeferCleanup(func() { _ = listener.Close() })
			return listener
		}
		r := startWith("sound", "")
		stall(r)
		Expect(flood(r.minion("web"), 200, time.Minute)).To(Equal(200))

		r = startWith("nested-publish-stalled-listener", "")
		web := r.minion("web")
		Expect(flood(web, 200, time.Minute)).To(Equal(200))
		listener := stall(r)
		Expect(flood(web, 200, time.Second)).To(BeNumerically("<", 200))
		Expect(listener.Close()).To(Succeed())
		Expect(flood(web, 20, time.Minute)).To(Equal(20))
	})

	It("returns cost descriptors only with the leak", func() {
		gained := func(name string) int {
			web := startWith(name, "").minion("web")
			opened := salttest.WatchDescriptors()
			Expect(flood(web, 50, time.Minute)).To(Equal(50))
			return opened()
		}
		Expect(gained("sound")).To(BeNumerically("<", 5))
		Expect(gained("nested-publish-fd-leak")).To(BeNumerically(">", 40))
	})
})
