package fleet_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	var m *master
	ctx := context.Background()
	BeforeAll(func() { m = startMaster("", "") })
	publish := func(kind, target, function string, args ...any) string {
		GinkgoHelper()
		return must(m.client.Publish(ctx, client.Job{Target: target, TargetType: kind, Function: function, Args: args})).JID
	}
	answered := []fleet.JobState{fleet.Received, fleet.Answered, fleet.Acknowledged}

	It("joins and leaves one minion at a time when it is Manual", func() {
		config := minions("manual-", 3, "")
		config.Manual = true
		f := m.startFleet(config)
		Expect(f.Pillar(ctx, 1)).To(MatchError(fleet.ErrOffline))
		Expect(f.JoinAndWait(ctx, 1)).To(Succeed())
		Expect(f.takeRequests()).To(Equal(map[string]int{"_pillar": 1, "_minion_event": 2}))
		Expect([]bool{f.Online(0), f.Online(1), f.Online(2)}).To(Equal([]bool{false, true, false}))

		f.Leave(1)
		Expect(f.OnlineCount()).To(BeZero())
		missed := publish("glob", "manual-*", "test.ping")
		Expect(f.JoinAndWait(ctx, 1)).To(Succeed())
		Eventually(f.statesOf(publish("glob", "manual-*", "test.ping"))).Should(Equal(answered))
		Expect(f.statesOf(missed)()).To(BeEmpty())
	})

	It("lets a Manual minion that is turned away end alone", func() {
		m.write("etc/salt/pki/master/minions_rejected/away-00001", key().Public().PEM())
		config := minions("away-", 2, "")
		config.Manual = true
		f := m.startFleet(config)
		Expect(f.JoinAndWait(ctx, 0)).To(MatchError(protocol.ErrRejected))
		Expect(f.JoinAndWait(ctx, 1)).To(Succeed())
	})

	It("holds a stalled minion's jobs until it reads on", func() {
		f := m.startFleet(minions("stall-", 2, ""))
		f.Stall(0, true)
		held := publish("glob", "stall-00001", "test.ping")
		m.run("stall-00002", "test.ping")
		Expect(f.statesOf(held)()).To(BeEmpty())
		f.Stall(0, false)
		Eventually(f.statesOf(held)).Should(Equal(answered))
	})

	It("gives each minion the same key of its own in every shard and on every start", func() {
		config := minions("own-", 3, "")
		config.OwnKeys = true
		m.startFleet(config).stop()
		keys := map[string]bool{key().Public().PEM(): true}
		for _, path := range must(filepath.Glob(m.dir + "/etc/salt/pki/master/minions/own-*")) {
			keys[string(must(os.ReadFile(path)))] = true
		}
		Expect(keys).To(HaveLen(4))
		config.Shard = fleet.ShardOf(3, 2, 2)
		m.startFleet(config)
		Expect(m.run("own-00003", "test.ping")).To(ConsistOf(HaveField("Value", true)))
	})

	It("answers as its profile says, and invents nothing else", func() {
		m.startFleet(minions("cost-", 1, `
grains: {role: web}
functions:
  pkg.list_pkgs: {size: 3KB}
  service.status: {returns: {running: true}}
  test.echo: {fails: 100%}`))
		Expect(m.run("cost-*", "grains.get", "role")).To(ConsistOf(HaveField("Value", "web")))
		Expect(m.run("cost-*", "pkg.list_pkgs")).To(ConsistOf(HaveField("Value", HaveLen(3<<10))))
		Expect(m.run("cost-*", "service.status")).To(ConsistOf(HaveField("Value", Equal(value.NewMap("running", true)))))
		Expect(m.run("cost-*", "test.echo", "x")).To(ConsistOf(HaveField("Retcode", 1)))
		Expect(m.run("cost-*", "cmd.run", "true")).To(ConsistOf(HaveField("Retcode", 254)))
		Expect(m.run("cost-*", "grains.setval", "a", "b")).To(ConsistOf(HaveField("Retcode", 254)))
	})

	It("says that a slow job is still running", func() {
		f := m.startFleet(minions("slow-", 1, "functions: {pkg.upgrade: {duration: 1h}}"))
		jid := publish("glob", "slow-*", "pkg.upgrade")
		Eventually(f.statesOf(jid)).Should(HaveLen(1))
		Expect(m.run("slow-*", "saltutil.find_job", jid)[0].Value.(*value.Map).At("fun")).To(Equal("pkg.upgrade"))
	})

	It("writes and reads the mine, keeping to allow_tgt, and sends events", func() {
		f := m.startFleet(minions("mine-", 2, "mine: [network.ip_addrs]"))
		read := func(by, name string) string {
			return m.run(by, "mine.get", "mine-*", name)[0].Value.(*value.Map).String()
		}
		Expect(m.run("mine-*", "mine.update")).To(HaveEach(HaveField("Value", true)))
		Expect(read("mine-00001", "network.ip_addrs")).To(MatchJSON(`{"mine-00001": ["198.18.0.1"], "mine-00002": ["198.18.0.2"]}`))
		m.run("mine-00001", "mine.send", "ports", "web:sites:www", client.Keywords{"mine_function": "pillar.get", "allow_tgt": "mine-00002"})
		Expect(read("mine-00002", "ports")).To(MatchJSON(`{"mine-00001": 8080}`))
		Expect(read("mine-00001", "ports")).To(MatchJSON(`{}`))
		Expect(f.Mine(ctx, 0)).To(Succeed())
		Expect(f.MineGet(ctx, 0)).To(Succeed())

		events := must(m.client.Events(ctx, "deploy/"))
		defer events.Close()
		m.run("mine-00001", "event.send", "deploy/done", client.Keywords{"version": 7})
		Expect(must(events.Next(ctx)).Data.At("data")).To(Equal(value.NewMap("version", 7)))
		Expect(f.Event(ctx, 1, "deploy/load", 100)).To(Succeed())
		Expect(must(events.Next(ctx)).Data.At("data").(*value.Map).At("text")).To(HaveLen(100))
	})

	Describe("beside production", func() {
		var f *watched
		BeforeAll(func() {
			config := minions("guest-", 1, "mine: [network.ip_addrs]")
			config.OwnJobsOnly, config.NoMine = true, true
			f = m.startFleet(config)
		})
		ignored := []fleet.JobState{fleet.Ignored}

		DescribeTable("answers only what is aimed at its prefix", func(kind, target string, states []fleet.JobState) {
			Eventually(f.statesOf(publish(kind, target, "test.ping"))).Should(Equal(states))
		},
			Entry(nil, "glob", "guest-*", answered),
			Entry(nil, "glob", "guest-00001", answered),
			Entry(nil, "glob", "*", ignored),
			Entry(nil, "glob", "guest*", ignored),
			Entry(nil, "glob", "*-00001", ignored),
			Entry(nil, "list", "guest-00001,guest-20000", answered),
			Entry(nil, "list", "guest-00001,db-01", ignored),
			Entry(nil, "list", "guest-00001,guest-house", ignored),
			Entry(nil, "pcre", `^guest-\d+`, answered),
			Entry(nil, "pcre", `guest-.*|db-.*`, ignored),
			Entry(nil, "pcre", `guest-?.*`, ignored),
			Entry(nil, "pcre", `(?i)guest-.*`, ignored),
			Entry(nil, "grain", "kernel:Linux", ignored),
			Entry(nil, "compound", "G@kernel:Linux and guest-*", answered),
			Entry(nil, "compound", "( guest-0* or L@guest-10000 ) and not G@os:Arch", answered),
			Entry(nil, "compound", "guest-* or G@kernel:Linux", ignored),
			Entry(nil, "compound", "db-* and G@os:Arch or guest-*", ignored),
			Entry(nil, "compound", "not guest-9*", ignored),
		)

		It("does not tell the salt command about somebody else's job", func() {
			theirs, ours := publish("glob", "*", "test.ping"), publish("glob", "guest-*", "test.ping")
			Eventually(f.statesOf(publish("list", "guest-00001", "saltutil.find_job", theirs))).Should(Equal(ignored))
			Eventually(f.statesOf(publish("list", "guest-00001", "saltutil.find_job", ours))).Should(Equal(answered))
		})

		It("writes no mine data, whoever asks", func() {
			Expect(f.Mine(ctx, 0)).To(MatchError(fleet.ErrNoMine))
			Expect(m.run("guest-*", "mine.update")).To(ConsistOf(HaveField("Retcode", 1)))
			Expect(m.run("guest-*", "mine.send", "network.ip_addrs")).To(ConsistOf(HaveField("Retcode", 1)))
			Expect(f.takeRequests()).NotTo(HaveKey("_mine"))
		})
	})
})

var _ = Describe("A fleet that winds down", func() {
	It("answers until its master stops, and then leaves", func() {
		m := startMaster("", "")
		f := m.startFleet(minions("last-", 5, ""))
		f.WindDown()
		Expect(m.run("last-*", "test.ping")).To(And(HaveLen(5), HaveEach(HaveField("Value", true))))
		m.stop()
		Eventually(f.OnlineCount).Should(BeZero())
	})
})

var _ = Describe("An idle virtual minion", func() {
	DescribeTable("holds little memory, after a highstate too", func(ownKeys bool, limit int) {
		if os.Getenv("SALTSIM_ALL") == "" {
			Skip("it runs with SALTSIM_ALL=1, and without the race detector")
		}
		const count = 500
		inUse := func() int {
			var stats runtime.MemStats
			for range 4 { // Each collection halves a stack that is too large.
				runtime.GC()
			}
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc + stats.StackInuse)
		}
		m, config := startMaster("", ""), minions("idle-", count, "")
		config.OwnKeys = ownKeys
		before := inUse()
		m.startFleet(config)
		Expect(m.run("idle-*", "state.apply")).To(HaveLen(count))
		each := (inUse() - before) / count
		AddReportEntry("bytes of heap and stack for each minion", each)
		Expect(each).To(BeNumerically("<", limit))
	}, Entry("with a shared key", false, 24<<10), Entry("with its own key", true, 30<<10))
})

var _ = DescribeTable("Under require_minion_sign_messages a virtual minion's return", func(profile string, last fleet.JobState) {
	m := startMaster("", "require_minion_sign_messages: true\ndrop_messages_signature_fail: true")
	f := m.startFleet(minions("sign-", 1, profile))
	jid := must(m.client.Publish(context.Background(), client.Job{Target: "sign-*", Function: "test.ping"})).JID
	Eventually(f.statesOf(jid)).Should(Equal([]fleet.JobState{fleet.Received, fleet.Answered, last}))
},
	Entry("is undelivered", "", fleet.Undelivered),
	Entry("is acknowledged if the profile says to sign", "sign_returns: true", fleet.Acknowledged),
)
