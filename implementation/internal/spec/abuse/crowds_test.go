package abuse_test

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// recovers has the crowds leave, and demands that the daemons give back their descriptors.
func (s *deployment) recovers(crowds ...*crowd) {
	GinkgoHelper()
	for _, c := range crowds {
		c.leave()
	}
	Eventually(s.master.descriptors).Should(BeNumerically("<", 50))
	if s.api.pid != 0 {
		Eventually(s.api.descriptors).Should(BeNumerically("<", 30))
	}
	s.awaitBus()
	s.serves()
}

// awaitBus waits until the master accepts listeners again. One that connects while it is backing off misses
// events, and a ping would then find its returns only in the job cache, after its whole timeout.
func (s *deployment) awaitBus() {
	GinkgoHelper()
	listener := must(s.client.Events(s.ctx, "accepted"))
	defer listener.Close()
	Eventually(func() error {
		brief, cancel := context.WithTimeout(s.ctx, 50*time.Millisecond)
		defer cancel()
		Expect(s.client.Fire(s.ctx, "accepted", nil)).To(Succeed())
		_, err := listener.Next(brief)
		return err
	}).Should(Succeed())
}

var _ = onBothTransports("A thousand connections on each socket", func(kind string) {
	var s *deployment
	var requests, subscribers, listeners, senders, apiClients *crowd
	gatherEverywhere := func() {
		s = deploy(kind, "").startAPI()
		requests, subscribers = gather(s.requestPort(), crowdSize), gather(s.publishPort(), crowdSize)
		listeners, senders = gather(s.eventsOut(), crowdSize), gather(s.eventsIn(), crowdSize)
		apiClients = gather(s.apiPort(), crowdSize)
		Eventually(s.master.descriptors).Should(BeNumerically(">", 4*crowdSize))
		Eventually(s.api.descriptors).Should(BeNumerically(">", crowdSize))
	}

	It("that never speak cost little and hold up nobody", func() {
		gatherEverywhere()
		s.serves()
		s.master.neverGrewBy(80)
		s.api.neverGrewBy(40)
		s.recovers(requests, subscribers, listeners, senders, apiClients)
	})

	It("that dribble the largest message get no memory for the size they declare", func() {
		slow()
		gatherEverywhere()
		requests.say(s.hello("REQ"), s.declare(100<<20))
		subscribers.say(s.hello("SUB"), s.declare(10<<10))
		senders.say(declareFrame(100 << 20))
		apiClients.say(postHeader(1 << 20))
		for range 3 {
			for _, c := range []*crowd{requests, subscribers, listeners, senders, apiClients} {
				c.dribble()
			}
			s.serves()
		}
		By("serving a large first message, for which one of them must make way")
		large := protocol.Return{JID: "large", Return: strings.Repeat("x", 1<<20)}
		Expect(s.deliver(s.ctx, s.minion("late"), large)).To(Succeed())
		Expect(s.post("/run", "application/json", strings.NewReader(apiPing+strings.Repeat(" ", 900<<10)))).To(HavePrefix("200"))
		s.master.neverGrewBy(150)
		s.api.neverGrewBy(80)
		s.recovers(requests, subscribers, listeners, senders, apiClients)
	})

	It("that never read share one copy of what waits for them", func() {
		slow()
		gatherEverywhere()
		echo := s.frame(pack(clearCommand("cmd", "ping", "padding", strings.Repeat("x", 30<<10))))
		requests.say(append([][]byte{s.hello("REQ")}, slices.Repeat([][]byte{echo}, 20)...)...)
		subscribers.say(s.hello("SUB")).writers.Wait()
		login := must(s.post("/login", "application/json", strings.NewReader("{"+asAdmin+"}")))
		token := regexp.MustCompile(`"token": "(\w+)"`).FindStringSubmatch(login)[1]
		apiClients.say(fmt.Appendf(nil, "GET /events HTTP/1.1\r\nHost: a\r\nX-Auth-Token: %s\r\n\r\n", token))
		Eventually(s.api.descriptors).Should(BeNumerically(">", 2*crowdSize))
		// A grain target goes to every subscriber on both transports. Unshared, these jobs would take 2 GB for each crowd.
		job := localclient.Job{Target: "not G@no:such", TargetType: "compound", Function: "test.arg" + strings.Repeat("x", 20<<10)}
		for range 100 {
			Expect(s.client.Publish(s.ctx, job)).Error().NotTo(HaveOccurred())
		}
		s.serves()
		Eventually(s.Log).Should(ContainSubstring("before it has authenticated"))
		s.master.neverGrewBy(250)
		s.api.neverGrewBy(400)
		s.recovers(requests, subscribers, listeners, senders, apiClients)
	})
})

var _ = It("A peer that sends ZeroMQ heartbeats and never reads is queued no answers", func() {
	slow()
	s := deploy("zeromq", "")
	pings := bytes.Repeat([]byte(zeromq.Ping), 1<<20)
	gather(s.requestPort(), 1).say(s.hello("REQ"), pings).writers.Wait()
	gather(s.publishPort(), 1).say(s.hello("SUB"), pings).writers.Wait()
	s.serves()
	s.master.neverGrewBy(25)
})

var _ = onBothTransports("Out of descriptors", func(kind string) {
	It("strangers make way, and the master and the API go on serving", func() {
		slow()
		s := deploy(kind, "").startAPI()
		s.master.limitDescriptors(600)
		s.api.limitDescriptors(600)
		requests, subscribers := gather(s.requestPort(), crowdSize).say(s.hello("REQ")), gather(s.publishPort(), crowdSize).say(s.hello("SUB"))
		apiClients := gather(s.apiPort(), crowdSize).say(postHeader(100))
		Eventually(s.Log).Should(ContainSubstring("Too many open files"))
		Expect(s.deliver(s.ctx, s.healthy[0], protocol.Return{JID: "meanwhile", Return: "stored"})).To(Succeed())
		s.serves()
		s.master.rests()
		s.api.rests()
		s.recovers(requests, subscribers, apiClients)
	})

	It("to local listeners, it acknowledges nothing that it cannot store, does not spin, and recovers", func() {
		s := deploy(kind, "")
		s.master.limitDescriptors(100)
		listeners := gather(s.eventsOut(), 120)
		Eventually(s.Log).Should(ContainSubstring("too many open files"))
		waiting, subscribers := gather(s.requestPort(), 10), gather(s.publishPort(), 10)
		brief, cancel := context.WithTimeout(s.ctx, 10*time.Second)
		defer cancel()
		_ = s.deliver(brief, s.healthy[0], protocol.Return{JID: "meanwhile", Return: "stored"}) // the deployment checks it, if acknowledged
		s.master.rests()
		s.recovers(listeners, waiting, subscribers)
	})
})
