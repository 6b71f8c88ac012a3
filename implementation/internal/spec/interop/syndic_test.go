package interop_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
)

const masterOfMasters = "order_masters: true\nsyndic_wait: 1\ntrusted_syndics: ['*syndic']\n"

// reachedFrom publishes at the top and lists who answered, wherever they are.
func reachedFrom(ctx context.Context, top *salttest.Master, job localclient.Job) (ids []string, err error) {
	client := localclient.New(top.Config)
	defer client.Close()
	job.Timeout, job.GatherTimeout = cmp.Or(job.Timeout, time.Second), time.Nanosecond
	returns, err := client.Run(ctx, job)
	for _, ret := range returns {
		if ret.Value == ret.Minion {
			ids = append(ids, ret.Minion)
		}
	}
	return ids, err
}

var pingAll = localclient.Job{Target: "*", Function: "test.ping"}

var _ = Describe("Syndics three levels deep", Ordered, ContinueOnFailure, func() {
	var top, middle, low *salttest.Master
	var lowest *fleet
	BeforeAll(func(ctx SpecContext) {
		top = newSite(salttest.Go, masterOfMasters+"zmq_filtering: true\nexternal_auth: {auto: {tester: [{low0: [test.ping]}]}}").Start()
		middle = newSite(salttest.Go, masterOfMasters+"transport: tcp").Start()
		low = newSite(salttest.Go, "").Start()
		middle.Write("minion.d/filtering.conf", "zmq_filtering: true")
		middle.StartSyndic(salttest.Go(), "middle-syndic", top)
		low.StartSyndic(salttest.Go(), "low-syndic", middle)
		startFleet(middle, "mid", 1, nil)
		lowest = startFleet(low, "low", 2, nil)
		Eventually(reachedFrom).WithArguments(ctx, top, pingAll).Should(ConsistOf("mid0", "low0", "low1"), middle.Log)
	})

	It("pass a targeted job down, and its returns up into the job cache", func() {
		answer := printed(top.Run("salt", "--out=json", "--show-jid", "-t", "2", "low1", "test.ping"))
		jid, answer, _ := strings.Cut(strings.TrimPrefix(answer, "jid: "), "\n")
		Expect(answer).To(MatchJSON(`{"low1": "low1"}`))
		Expect(printed(top.Run("salt-run", "--out=json", "jobs.lookup_jid", jid))).To(MatchJSON(answer))
	})

	It("forward events, and the returns of jobs that began below", func(ctx SpecContext) {
		bus := must(events.Dial(ctx, top.Config.SockDir))
		defer bus.Close()
		Expect(lowest.clients[0].FireEvent(ctx, "deep/news", value.NewMap("n", 1))).To(Succeed())
		Expect(awaitEvent(ctx, bus, "syndic/middle-syndic/syndic/low-syndic/deep/news").At("id")).To(Equal("low0"))
		jid := strings.TrimPrefix(printed(low.Run("salt", "--async", "low0", "test.ping")), "Executed command with job ID: ")
		Expect(awaitEvent(ctx, bus, "salt/job/"+strings.TrimSpace(jid)+"/ret/low0").At("return")).To(Equal("low0"))
	})

	It("pass down the limits of whoever published", func(ctx SpecContext) {
		asTester := localclient.Credentials{Eauth: "auto", Username: "tester", Password: "any"}
		Eventually(reachedFrom).WithArguments(ctx, top, localclient.Job{Target: "low0", Function: "test.ping", Credentials: asTester}).Should(ConsistOf("low0"))
		Expect(reachedFrom(ctx, top, localclient.Job{Target: "mid0", Function: "test.ping", Credentials: asTester})).To(BeEmpty())
	})

	It("carry on after a master between them restarts", func(ctx SpecContext) {
		middle.Stop(syscall.SIGKILL)
		middle.Start()
		Eventually(reachedFrom).WithArguments(ctx, top, pingAll).Should(ConsistOf("mid0", "low0", "low1"), middle.Log)
	})
})

var _ = It("A syndic under two masters answers each, and carries on with one", func(ctx SpecContext) {
	first, second := newSite(salttest.Go, masterOfMasters).Start(), newSite(salttest.Go, masterOfMasters).Start()
	low := newSite(salttest.Go, "").Start()
	accept(second, "syndic")
	low.Write("minion.d/masters.conf", fmt.Sprintf("syndic_master: ['%s', '%s']", first.Config.RequestAddress(), second.Config.RequestAddress()))
	syndic := low.StartSyndic(salttest.Go(), "syndic", first)
	startFleet(low, "low", 1, nil)
	Eventually(reachedFrom).WithArguments(ctx, first, pingAll).Should(ConsistOf("low0"), low.Log)
	first.Stop(syscall.SIGKILL)
	Eventually(reachedFrom).WithArguments(ctx, second, pingAll).Should(ConsistOf("low0"), low.Log)
	Expect(syndic.Stop(syscall.SIGTERM)).To(BeZero(), low.Log)
})

var _ = DescribeTable("A syndic joins two kinds of master", realSalt, func(ctx SpecContext, above, below install) {
	top := newSite(above, masterOfMasters).Start()
	low := newSite(below, "").Start()
	low.StartSyndic(below(), "syndic", top)
	startFleet(low, "low", 2, nil)
	// Salt's syndic gives its own master a second less than the job's timeout to answer.
	patient := localclient.Job{Target: "*", Function: "test.ping", Timeout: 10 * time.Second}
	Eventually(reachedFrom).WithArguments(ctx, top, patient).Should(ConsistOf("low0", "low1"), low.Log)
	Expect(printed(top.Run("salt", "--out=json", "--static", "-t", "10", "low*", "test.ping"))).To(MatchJSON(`{"low0": "low0", "low1": "low1"}`))
},
	Entry("ours under Salt's", salttest.Real, salttest.Go),
	Entry("Salt's under ours", salttest.Go, salttest.Real),
)

var _ = It("A syndic gives up on returns that the master above refuses, after syndic_retries", func() {
	top := newSite(salttest.Go, "order_masters: true\nauto_accept: true").Start()
	low := newSite(salttest.Go, "syndic_retries: 1").Start()
	syndic := low.StartSyndic(salttest.Go(), "syndic", top)
	startFleet(low, "low", 1, nil)
	Eventually(func() string {
		low.Run("salt", "low0", "test.ping")
		return syndic.Log()
	}).WithPolling(time.Second).Should(ContainSubstring("Gave up relaying returns"))
	before, _, _ := strings.Cut(syndic.Log(), "Gave up")
	Expect(strings.Count(before, "did not take some returns")).To(Equal(2))
})

var _ = It("A syndic in cluster mode says which minions a job expects, and keeps other events below", func(ctx SpecContext) {
	top := newSite(salttest.Go, masterOfMasters).Start()
	low := newSite(salttest.Go, "syndic_mode: cluster").Start()
	low.StartSyndic(salttest.Go(), "syndic", top)
	startFleet(low, "low", 1, nil)
	Eventually(reachedFrom).WithArguments(ctx, top, pingAll).Should(ConsistOf("low0"), low.Log)
	bus := must(events.Dial(ctx, top.Config.SockDir))
	defer bus.Close()
	jid := strings.TrimSpace(strings.TrimPrefix(printed(top.Run("salt", "--async", "low0", "test.ping")), "Executed command with job ID: "))
	var forwarded []string
	for event := must(bus.Next(ctx)); event.Tag != "salt/job/"+jid+"/ret/low0"; event = must(bus.Next(ctx)) {
		if strings.HasPrefix(event.Tag, "syndic/") && strings.Contains(event.Tag, jid) {
			forwarded = append(forwarded, event.Tag)
			Expect(event.Data.At("minions")).To(ConsistOf("low0"))
		}
	}
	Expect(forwarded).To(ConsistOf("syndic/syndic/" + jid))
}, SpecTimeout(salttest.Patience))
