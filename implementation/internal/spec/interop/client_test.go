package interop_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func awaitEvent(ctx context.Context, bus *events.Listener, tag string) *value.Map {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(ctx, salttest.Patience)
	defer cancel()
	for {
		if event := must(bus.Next(ctx)); event.Tag == tag {
			return event.Data
		}
	}
}

var _ = DescribeTableSubtree("The protocol client", func(master install, transport string) {
	Describe("with a master", Ordered, ContinueOnFailure, func() {
		const size = 3
		var site *salttest.Master
		var minions *fleet
		BeforeAll(func() {
			// Salt 3008 has no default for the algorithm with which it checks signed returns.
			site = newSite(master, "transport: "+transport+"\nsigning_algorithm: PKCS1v15-SHA1"+
				"\nloop_interval: 1\nminimum_auth_version: 0\nzmq_filtering: true\ndrop_messages_signature_fail: true")
			site.Write("salt/binary", "\xff\x00\xfe")
			minions = startFleet(site.Start(), "sim", size, func(c *protocol.Config) { c.Filtering, c.Trust.SignedJobs = true, true })
		})

		It("holds two connections, however many requests overlap", func(ctx SpecContext) {
			var requests sync.WaitGroup
			for range 5 {
				requests.Go(func() {
					defer GinkgoRecover()
					Expect(minions.clients[0].Request(ctx, "_file_envs", nil)).To(ConsistOf("base"))
				})
			}
			requests.Wait()
			Expect(minions.connections.Load()).To(BeEquivalentTo(2 * size))
		})

		It("waits while its key is pending, and gives up on a rejected one", func(ctx SpecContext) {
			waiting := newClient(clientConfig(site, "waiting"))
			Expect(waiting.Request(ctx, "_file_envs", nil)).Error().To(MatchError(protocol.ErrPending))
			signedIn := make(chan error, 1)
			go func() { signedIn <- waiting.SignIn(ctx) }()
			Expect(os.Rename(site.Dir+"/pki/minions_pre/waiting", site.Dir+"/pki/minions/waiting")).To(Succeed())
			Eventually(signedIn).Should(Receive(BeNil()))

			site.Write("pki/minions_rejected/unwanted", salttest.Key().Public().PEM())
			Expect(newClient(clientConfig(site, "unwanted")).SignIn(ctx)).To(MatchError(protocol.ErrRejected))
		})

		DescribeTable("fetches pillar and files, fires events and returns", func(ctx SpecContext, id string, adjust func(*protocol.Config)) {
			bus := must(events.Dial(ctx, site.Config.SockDir))
			defer bus.Close()
			one := startFleet(site, id, 1, func(c *protocol.Config) {
				c.Filtering = true
				adjust(c)
			})
			client := one.clients[0]
			expectPillar(ctx, client)
			chunk := must(client.Request(ctx, "_serve_file", value.NewMap("path", "binary", "saltenv", "base", "loc", 0)))
			Expect(wire.Bytes(chunk.(*value.Map).At("data"))).To(Equal([]byte{0xff, 0, 0xfe}))
			Expect(client.Announce(ctx)).To(Succeed())
			Expect(awaitEvent(ctx, bus, "salt/minion/"+client.ID()+"/start").At("data")).To(ContainSubstring("started at"))
		},
			Entry("with SHA-224", "sha", func(c *protocol.Config) {
				c.EncryptionAlgorithm, c.SigningAlgorithm = wire.OAEPSHA224, wire.PKCS1v15SHA224
			}),
			Entry("signing its returns", "signer", func(c *protocol.Config) { c.SignReturns = true }),
			Entry("in protocol version 2", "second", func(c *protocol.Config) { c.Version = 2 }),
			Entry("in protocol version 1", "first", func(c *protocol.Config) { c.Version = 1 }),
		)

		It("fires on the master's own bus, whichever framing that takes", func(ctx SpecContext) {
			bus := must(events.Dial(ctx, site.Config.SockDir))
			defer bus.Close()
			for _, tag := range []string{"local/first", "local/second"} {
				Expect(events.NewSender(site.Config.SockDir).Fire(ctx, events.Event{Tag: tag, Data: value.NewMap("n", 1)})).To(Succeed())
			}
			var tags []string
			for len(tags) < 2 {
				if event := must(bus.Next(ctx)); strings.HasPrefix(event.Tag, "local/") {
					tags = append(tags, event.Tag)
				}
			}
			Expect(tags).To(Equal([]string{"local/first", "local/second"}))
		})

		It("loses no job to a key rotation, and is locked out once its key is deleted", func(ctx SpecContext) {
			accept(site, "doomed")
			doomed := newClient(clientConfig(site, "doomed"))
			Expect(doomed.SignIn(ctx)).To(Succeed())
			bus := must(events.Dial(ctx, site.Config.SockDir))
			defer bus.Close()
			before := minions.signIns.Load()
			printed(site.Run("salt-key", "-y", "-d", "doomed"))
			awaitEvent(ctx, bus, "key")
			Expect(minions.answering("sim*", salttest.Patience)).To(Equal(size))
			Expect(minions.signIns.Load()).To(BeEquivalentTo(before + size))
			Expect(doomed.Request(ctx, "_file_envs", nil)).Error().To(MatchError(protocol.ErrPending))
		})

		It("comes back by itself after the master is killed", func() {
			site.Stop(syscall.SIGKILL)
			site.Start()
			Eventually(minions.answering).WithArguments("sim*", time.Second).Should(Equal(size))
			Eventually(minions.connections.Load).Should(BeEquivalentTo(2 * size))
		})
	})
},
	Entry("ours, over ZeroMQ,", salttest.Go, "zeromq"),
	Entry("ours, over TCP,", salttest.Go, "tcp"),
	Entry("ours, over WebSocket,", salttest.Go, "ws"),
	Entry("Salt's, over WebSocket,", realSalt, salttest.Real, "ws"),
	Entry("Salt's, over ZeroMQ,", realSalt, salttest.Real, "zeromq"),
	Entry("Salt's, over TCP,", realSalt, salttest.Real, "tcp"),
)
