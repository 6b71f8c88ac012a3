package interop_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func throughBalancer(c *protocol.Config) {
	_, port, _ := net.SplitHostPort(c.Master)
	c.Master = "127.0.0.1:" + port
}

var _ = DescribeTableSubtree("A cluster of three", func(transport string) {
	Describe("masters", Ordered, ContinueOnFailure, func() {
		const size = 12
		var cluster *salttest.Cluster
		var minions *fleet
		reachedFrom := func(master *salttest.Master) (int, error) {
			return (&fleet{site: master}).answering("sim*", time.Second)
		}
		BeforeAll(func() {
			cluster = salttest.NewCluster("transport: "+transport, salttest.Go(), salttest.Go(), salttest.Go()).Start()
			minions = startFleet(cluster.Masters[0], "sim", size, throughBalancer)
		})

		It("reach every minion from each, and have one another's events once", func(ctx SpecContext) {
			for _, master := range cluster.Masters {
				Eventually(reachedFrom).WithArguments(master).Should(Equal(size))
				Expect(printed(master.Run("salt-key", "-l", "accepted"))).To(ContainSubstring("sim11"))
			}
			bus := must(events.Dial(ctx, cluster.Masters[2].Config.SockDir))
			defer bus.Close()
			for _, tag := range []string{"own/first", "own/last"} {
				Expect(events.NewSender(cluster.Masters[1].Config.SockDir).Fire(ctx, events.Event{Tag: tag, Data: value.NewMap()})).To(Succeed())
			}
			Expect(awaitEvent(ctx, bus, "own/first").At("__peer_id")).To(Equal("127.0.0.3"))
			for event := must(bus.Next(ctx)); event.Tag != "own/last"; event = must(bus.Next(ctx)) {
				Expect(event.Tag).NotTo(Equal("own/first"))
			}
		})

		It("take no job from a minion's event", func(ctx SpecContext) {
			bus := must(events.Dial(ctx, cluster.Masters[0].Config.SockDir))
			defer bus.Close()
			job := value.NewMap("fun", "test.ping", "tgt", "*", "jid", "1")
			Expect(minions.clients[0].FireEvents(ctx, "", events.Event{Tag: "salt/job/1/sub/sim0/publish", Data: job}, events.Event{Tag: "salt/jobs/publish", Data: job},
				events.Event{Tag: "rotate_cluster_aes_key", Data: job}, events.Event{Tag: "own/end", Data: job})).To(Succeed())
			for event := must(bus.Next(ctx)); event.Tag != "own/end"; event = must(bus.Next(ctx)) {
				Expect(event.Data.At("jid")).NotTo(Equal("1"), event.Tag)
			}
		})

		It("replace their AES key together when a minion's key is deleted", func(ctx SpecContext) {
			before := must(os.ReadFile(cluster.PKIDir + "/.aes"))
			accept(cluster.Masters[0], "doomed")
			printed(cluster.Masters[1].Run("salt-key", "-y", "-d", "doomed"))
			Expect((&fleet{site: cluster.Masters[2]}).answering("sim*", 30*time.Second)).To(Equal(size))
			Expect(os.ReadFile(cluster.PKIDir + "/.aes")).NotTo(Equal(before))
		})

		It("lose no acknowledged return when one is killed under load, and take it back", func(ctx SpecContext) {
			var acknowledged sync.Map
			var count atomic.Int64
			load, stop := context.WithCancel(ctx)
			var senders sync.WaitGroup
			for _, client := range minions.clients {
				senders.Go(func() {
					for n := 0; load.Err() == nil; n++ {
						jid := fmt.Sprint("load", n)
						if client.Return(load, protocol.Return{JID: jid, Fun: "test.ping", Return: true}) == nil {
							acknowledged.Store([2]string{jid, client.ID()}, true)
							count.Add(1)
						}
						time.Sleep(5 * time.Millisecond)
					}
				})
			}
			Eventually(count.Load).Should(BeNumerically(">", 200))
			cluster.Masters[0].Stop(syscall.SIGKILL)
			Eventually(count.Load).Should(BeNumerically(">", count.Load()+200))
			stop()
			senders.Wait()
			cache := jobcache.Open(cluster.Masters[1].Config.CacheDir, "sha256")
			for key := range acknowledged.Range {
				Expect(cache.Returns(key.([2]string)[0])).To(ContainElement(HaveField("Minion", key.([2]string)[1])))
			}
			Eventually(reachedFrom).WithArguments(cluster.Masters[1]).Should(Equal(size))
			Eventually(reachedFrom).WithArguments(cluster.Masters[0].Start()).Should(Equal(size))
		})
	})
}, Entry("ZeroMQ", "zeromq"), Entry("TCP", "tcp"), Entry("WebSocket", "ws"))

var _ = It("A master takes nothing from one that has another key than the cluster knows", func() {
	cluster := salttest.NewCluster("", salttest.Go(), salttest.Go()).Start()
	cluster.Masters[0].Stop(syscall.SIGKILL)
	Expect(os.WriteFile(cluster.PKIDir+"/peers/127.0.0.3.pub", []byte(fixture.OtherKey().Public().PEM()), 0o600)).To(Succeed())
	Eventually(cluster.Masters[0].Start().Log).Should(ContainSubstring("was not made with the keys in cluster_pki_dir"))
})

var _ = It("saltgo takes over a cluster of Salt 3007, one master at a time", realSalt, func() {
	salt := salttest.Real()
	if !strings.Contains(salt.Run("", "salt-master", "--version").Stdout, " 3007.") {
		Skip("only Salt 3007 has this kind of cluster")
	}
	cluster := salttest.NewCluster("", salt, salt).Start()
	const size = 6
	startFleet(cluster.Masters[0], "sim", size, throughBalancer)
	cluster.Masters[0].AddMinion(salt, "web", "random_reauth_delay: 1").Start()
	for _, replaced := range cluster.Masters {
		replaced.Stop(syscall.SIGTERM)
		replaced.Install = salttest.Go()
		replaced.Start()
		// Minions stay where they are, so these are the ones that reach the new master.
		startFleet(replaced, "new"+replaced.Config.ID, 2, nil)
		for _, master := range cluster.Masters {
			Eventually((&fleet{site: master}).answering).WithArguments("sim*", 3*time.Second).Should(Equal(size), master.Log)
			Eventually((&fleet{site: master}).answering).WithArguments("new"+replaced.Config.ID+"*", 3*time.Second).Should(Equal(2), master.Log)
			Eventually(func() string { return master.Run("salt", "web", "test.ping").Stdout }).Should(Equal("web:\n    True\n"))
		}
	}
})
