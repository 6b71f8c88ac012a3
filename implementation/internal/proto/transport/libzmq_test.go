package transport_test

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
)

// heartbeatWindow is longer than the heartbeat timeouts of both sides.
const heartbeatWindow = 2 * time.Second

func startLibzmq(args ...string) *gbytes.Buffer {
	GinkgoHelper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import zmq").Run() != nil {
			continue
		}
		output := gbytes.NewBuffer()
		command := exec.Command(python, append([]string{"-u", "testdata/libzmq_peer.py"}, args...)...)
		command.Stdout, command.Stderr = output, GinkgoWriter
		lifeline := must(command.StdinPipe())
		Expect(command.Start()).To(Succeed())
		DeferCleanup(func() {
			lifeline.Close()
			Expect(command.Wait()).To(Succeed())
		})
		return output
	}
	Skip("no python3 has the zmq module (Debian: python3-zmq)")
	return nil
}

var _ = Describe("ZeroMQ against libzmq", Label("libzmq"), func() {
	large := strings.Repeat("x", 1<<20)

	It("serves its REQ and SUB, with heartbeats both ways", func() {
		requests := serveRequests(transport.ServerConfig{}, echo)
		publisher := servePublications(transport.PublisherConfig{
			Filtering: true, Heartbeat: 50 * time.Millisecond, HeartbeatTimeout: 1500 * time.Millisecond,
		})
		output := startLibzmq("minion", requests.Addr().String(), publisher.Addr().String())
		Eventually(publisher.Subscribers).Should(HaveLen(1))
		Consistently(output, heartbeatWindow).ShouldNot(gbytes.Say("disconnected"))
		Expect(publisher.Publish(packed("for another minion"), []string{"web1"})).To(Equal(0))
		Expect(publisher.Publish(packed(large), nil)).To(Equal(1))
		Eventually(output).Should(gbytes.Say("reply %d", len(packed(large))))
		Expect(publisher.Stats()).To(Equal(transport.Stats{Connections: 1}))
	})

	It("is a client of its ROUTER and PUB, and outlasts their heartbeats while idle", func(ctx SpecContext) {
		output := startLibzmq("master")
		Eventually(output).Should(gbytes.Say(`\d+ \d+\n`))
		ports := strings.Fields(string(output.Contents()))
		at := func(port string) transport.Endpoint {
			return transport.Endpoint{Address: fmt.Sprint("127.0.0.1:", port)}
		}
		requester := newRequester(at(ports[0]), 1)
		jobs := subscribe(ctx, at(ports[1]), transport.SubscribeOptions{ID: "web1", Filtering: true})
		Eventually(output).Should(gbytes.Say("subscription broadcast"))
		Expect(requester.Request(ctx, "first")).To(Equal("first"))
		Eventually(jobs).Should(Receive(Equal("first")))
		Consistently(output, heartbeatWindow).ShouldNot(gbytes.Say("disconnected"))
		Expect(requester.Request(ctx, large)).To(HaveLen(len(large)))
		Eventually(jobs).Should(Receive(HaveLen(len(large))))
	})
})
