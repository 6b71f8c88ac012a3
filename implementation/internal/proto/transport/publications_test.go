package transport_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

var _ = Describe("The publish channel", func() {
	configFor := func(kind transport.Kind) (config transport.PublisherConfig) {
		config.Kind = kind
		return config
	}
	endpointOf := func(kind transport.Kind, publisher *transport.Publisher) transport.Endpoint {
		return transport.Endpoint{Kind: kind, Address: publisher.Addr().String()}
	}

	DescribeTable("addressing a job to web1", func(ctx SpecContext, kind transport.Kind, filtering, orderMasters bool, reached []string) {
		config := configFor(kind)
		config.Filtering, config.OrderMasters = filtering, orderMasters
		publisher := servePublications(config)
		jobs := map[string]chan any{}
		for _, id := range []string{"web1", "web2", "syndic"} {
			options := transport.SubscribeOptions{ID: id, Filtering: filtering, Syndic: id == "syndic"}
			jobs[id] = subscribe(ctx, endpointOf(kind, publisher), options)
		}
		Eventually(publisher.Subscribers).Should(And(HaveLen(3), HaveEach(HaveField("ID", Not(BeEmpty())))))
		Eventually(publisher.Publish).WithArguments(packed("ready?"), []string(nil)).Should(Equal(3))
		must(publisher.Publish(packed("addressed"), []string{"web1", "absent"}))
		must(publisher.Publish(packed("last"), nil))
		var got []string
		for id, received := range jobs {
			for job := <-received; job != "last"; job = <-received {
				if job == "addressed" {
					got = append(got, id)
				}
			}
		}
		Expect(got).To(ConsistOf(reached))
		publisher.Disconnect("web2")
		Eventually(jobs["web2"]).Should(BeClosed())
	},
		Entry("ZeroMQ", transport.ZeroMQ, false, false, []string{"web1", "web2", "syndic"}),
		Entry("zmq_filtering", transport.ZeroMQ, true, false, []string{"web1"}),
		Entry("zmq_filtering with order_masters", transport.ZeroMQ, true, true, []string{"web1", "syndic"}),
		Entry("TCP", transport.TCP, false, false, []string{"web1"}),
		Entry("WebSocket", transport.WS, false, false, []string{"web1", "web2", "syndic"}),
		Entry("TCP with order_masters", transport.TCP, false, true, []string{"web1", "web2", "syndic"}),
	)

	DescribeTable("a subscriber that stops reading is evicted, and costs the others nothing", func(ctx SpecContext, kind transport.Kind) {
		config := configFor(kind)
		config.Queue = peer.Limits{Bytes: 1 << 20}
		publisher := servePublications(config)
		stalled := must(transport.Subscribe(ctx, endpointOf(kind, publisher), transport.SubscribeOptions{}))
		defer stalled.Close()
		healthy := subscribe(ctx, endpointOf(kind, publisher), transport.SubscribeOptions{ID: "web1"})
		Eventually(publisher.Subscribers).Should(HaveLen(2))
		job := packed(strings.Repeat("x", 256<<10))
		for sent := 0; publisher.Stats().Evictions == 0; sent++ {
			Expect(sent).To(BeNumerically("<", 500))
			must(publisher.Publish(job, nil))
			Expect(<-healthy).To(HaveLen(256 << 10))
		}
		Eventually(publisher.Subscribers).Should(ConsistOf(HaveField("ID", "web1")))
	},
		Entry("ZeroMQ", transport.ZeroMQ),
		Entry("TCP", transport.TCP),
		Entry("WebSocket", transport.WS),
	)

	It("disconnects a subscriber that answers no heartbeat", func(ctx SpecContext) {
		publisher := servePublications(transport.PublisherConfig{Heartbeat: 10 * time.Millisecond, HeartbeatTimeout: 50 * time.Millisecond})
		deaf := must(transport.Subscribe(ctx, endpointOf(transport.ZeroMQ, publisher), transport.SubscribeOptions{}))
		defer deaf.Close()
		Eventually(publisher.Stats).Should(Equal(transport.Stats{Evictions: 1}))
	})

	It("refuses transports and settings that it lacks", func() {
		Expect(transport.Endpoint{Kind: "raet"}.Validate()).To(MatchError(ContainSubstring(`"raet" is not available`)))
		Expect(transport.Endpoint{TLS: must(transport.ClientTLS(true))}.Validate()).To(MatchError(ContainSubstring("transport: tcp")))
		Expect(transport.ServerTLS(true)).Error().To(MatchError(ContainSubstring("certfile")))
	})
})
