package master_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

var _ = Describe("Jobs", func() {
	It("are stored, announced, published and answered", func() {
		r := start("nodegroups: {front: 'web*'}")
		r.listen(r.minion("web1"))
		r.listen(r.minion("db1"))
		reply := at(r.clear("{cmd: publish, key: $key, tgt: 'N@front or L@gone', tgt_type: compound, fun: test.ping}"), "load")
		jid := at(reply, "jid").(string)
		Expect(reply).To(is("{jid: '" + jid + "', minions: [web1], missing: [gone]}"))
		Expect(r.jobs.Minions(jid)).To(ConsistOf("web1"))
		Expect(r.event(jid + "/new").At("fun")).To(Equal("test.ping"))
		Expect(r.event(jid + "/ret/web1").Keys()).To(And(ContainElements("return", "_stamp"), Not(ContainElement("tok"))))
		Expect(r.answered(jid)()).To(ConsistOf("web1"))
	})

	It("keep the fields that the master does not know, in order, and no secret", func() {
		r := start("")
		jobs := r.listen(r.minion("web"))
		jid := r.publish("own: 1, tgt: web, fun: f, to: 7, jid: 12, kwargs: {password: p, metadata: null, mine: 2, delimiter: '|'}")
		Expect(r.jobs.Load(jid)).To(is("{cmd: publish, own: 1, tgt: web, fun: f, to: 7, jid: '12', " +
			"kwargs: {metadata: null, mine: 2, delimiter: '|'}, arg: [], tgt_type: glob, user: " + r.cfg.User + "}"))
		Expect((<-jobs).Load).To(is("{ret: '', fun: f, arg: [], tgt: web, tgt_type: glob, jid: '12', user: " + r.cfg.User +
			", to: 7, metadata: null, delimiter: '|', serial: 1}"))
	})

	DescribeTable("are refused for a field of the wrong type", func(fields, message string) {
		r := start("order_masters: True")
		Expect(at(r.clear("{cmd: publish, key: $key, tgt: web, "+fields+"}"), "error", "message")).To(ContainSubstring(message))
		Expect(r.jobs.List()).To(BeEmpty())
	},
		EntryDescription("%s"),
		Entry(nil, "fun: 1", "fun: expected text"), Entry(nil, "fun: [f, 1]", "fun: item 2"), Entry(nil, "fun: []", "must name a function"),
		Entry(nil, "fun: f, arg: x", "arg: expected a list"), Entry(nil, "fun: f, tgt_type: [grain]", "tgt_type: expected text"),
		Entry(nil, "fun: f, ret: [mysql]", "ret: expected text"), Entry(nil, "fun: f, jid: {}", "jid: expected text"),
		Entry(nil, "fun: f, kwargs: x", "kwargs: expected a mapping"),
		Entry(nil, "fun: f, kwargs: {auth_list: test.ping}", "auth_list: expected a list"),
	)

	It("go nowhere when nobody matches, unless there may be syndics", func() {
		Expect(at(start("").clear("{cmd: publish, key: $key, tgt: x, fun: f}"), "load")).
			To(is("{jid: null, minions: [], error: Master could not resolve minions for target x}"))
		Expect(start("order_masters: True").publish("tgt: x, fun: f")).To(HaveLen(20))
	})

	It("get an id when a minion starts them", func() {
		r := start("")
		r.minion("web").ask("_return", "{jid: req, fun: test.echo, fun_args: [hi], return: hi}")
		load := must(r.jobs.Load(r.event("/ret/web").At("jid").(string)))
		Expect([]any{load.At("tgt"), load.At("arg")}).To(is("[web, [hi]]"))
	})

	It("fire an event for each failed state", func() {
		r := start("")
		r.minion("web").ask("_return", `{jid: j, fun: [test.ping, state.sls], retcode: {state.sls: 2},
  return: {state.sls: {"cmd_|-a_|-a_|-run": {result: true}, "pkg_|-b_|-b_|-installed": {result: false}}}}`)
		Expect(r.event("salt/job/j/sub/web/error/state.sls").At("return")).To(Equal("Error: pkg.installed"))
	})

	It("keep only their request under job_cache: False", func() {
		r := start("job_cache: False")
		r.listen(r.minion("web"))
		jid := r.publish("tgt: web, fun: test.ping")
		r.event("/ret/web")
		Expect(r.jobs.Has(jid)).To(BeTrue())
		Expect(r.jobs.Returns(jid)).To(BeEmpty())
	})

	It("leave nothing for good under job_cache: False, even with keep_jobs_seconds: 0", func() {
		r := start("job_cache: False\nkeep_jobs_seconds: 0\nloop_interval: 0.05\norder_masters: True")
		Eventually(r.jobs.Has).WithArguments(r.publish("tgt: x, fun: f")).WithTimeout(time.Minute).Should(BeFalse())
	})

	It("expire after keep_jobs_seconds", func() {
		r := start("keep_jobs_seconds: 1\nloop_interval: 0.05\norder_masters: True")
		Eventually(r.jobs.Has).WithArguments(r.publish("tgt: x, fun: f")).Should(BeFalse())
	})

	It("come from peers as the peer option allows, and only the publisher sees the returns", func() {
		r := start("worker_threads: 1\npeer: {web: [test.*, publish.*]}\npeer_run: {web: [test.arg]}",
			"pillar/top.sls", "base: {db: [a]}", "pillar/a.sls", "password: secret")
		web, db := r.minion("web"), r.minion("db")
		r.listen(web)
		r.listen(db)
		jid := at(web.ask("minion_pub", "{tgt: '*', fun: test.ping, arg: []}"), "jid").(string)
		Eventually(web.ask).WithArguments("pub_ret", "jid: '"+jid+"'").Should(HaveField("Keys()", ConsistOf("web", "db")))
		Expect(db.ask("pub_ret", "jid: '"+jid+"'")).To(is("{}"))
		Expect(web.ask("minion_publish", "{tgt: db, fun: test.ping, tmo: 60}")).To(is("db: db"))
		for _, fun := range []string{"cmd.run", "'test.ping,cmd.run'", "publish.publish"} {
			Expect(web.ask("minion_pub", "{tgt: '*', fun: "+fun+"}")).To(is("{}"), fun)
		}
		Expect(db.ask("minion_pub", "{tgt: '*', fun: test.ping}")).To(is("{}"))

		db.pillar("{}")
		Expect(web.ask("minion_pub", "{tgt: 'password:s*', tgt_type: pillar, fun: test.ping}")).To(is("{}"))
		Expect(at(web.ask("minion_pub", "{tgt: 'password:secret', tgt_type: pillar, fun: test.ping}"), "minions")).To(is("[db]"))

		Expect(at(web.ask("minion_runner", "{fun: test.arg, arg: ['1', b=2]}"), "kwargs", "b")).To(BeEquivalentTo(2))
		Expect(web.ask("minion_runner", "{fun: jobs.list_jobs, arg: []}")).To(is("{}"))
	})

	DescribeTable("come back through a syndic", func(options string, want ...string) {
		r := start("order_masters: True\n" + options)
		syndic := r.minion("syndic")
		r.minion("db")
		jid := r.publish("tgt: '*', fun: test.ping")
		_, err := syndic.Request(r.ctx, "_syndic_return",
			fixture.YAMLMap("load: [{jid: '"+jid+"', fun: test.ping, return: {far: {return: 1}, db: {return: 1}, ../x: {return: 1}}}]"))
		Expect(err == nil).To(Equal(len(want) > 0), "%v", err)
		Expect(r.answered(jid)()).To(ConsistOf(want))
	},
		Entry("for none, if the master knows no syndic", ""),
		Entry("for any minion, if it is trusted", "trusted_syndics: [syn*]", "far", "db"),
		Entry("for none, if only others are", "trusted_syndics: [other]"),
	)

	It("come back through a syndic that the former master knew, and the log says how to admit another", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		r := configure("order_masters: True", "cache/syndics/old", "", "cache/syndics/keyless", "",
			"pki/minions/old", salttest.Key().Public().PEM()).start(master.Parts{})
		r.minion("db")
		relay := func(sender, returns string) error {
			_, err := r.minion(sender).Request(r.ctx, "_syndic_return", fixture.YAMLMap("load: [{jid: j, return: "+returns+"}]"))
			return err
		}
		Expect(relay("old", "{far: {return: 1}, db: {return: 1}}")).To(Succeed())
		Expect(relay("web", "{invented: {return: 1}}")).To(MatchError(ContainSubstring("trusted_syndics")))
		Expect(relay("keyless", "{invented: {return: 1}}")).To(MatchError(protocol.ErrDropped))
		Expect(r.answered("j")()).To(ConsistOf("far"))
		Expect(r.cfg.SyndicDir + "/web").NotTo(BeAnExistingFile())
		Expect(string(log.Contents())).To(ContainSubstring("trusted_syndics: ['old', 'web']"))
	})

	It("learn from a syndic whom to expect, and obey the limits that one passes down", func() {
		r := start("order_masters: True\ntrusted_syndics: [syndic]")
		jid := r.publish("tgt: far, fun: test.ping")
		r.minion("syndic").ask("_minion_event", "{pretag: syndic/syndic, events: [{tag: salt/job/"+jid+"/new, data: {jid: '"+jid+"', minions: [far]}}]}")
		r.event("syndic/syndic/salt/job/" + jid + "/new")
		Expect(r.jobs.Minions(jid)).To(ConsistOf("far"))
		Expect(at(r.clear("{cmd: publish, key: $key, tgt: '*', fun: cmd.run, kwargs: {auth_list: [test.*]}}"), "error")).NotTo(BeNil())
	})
})

var _ = Describe("The mine", func() {
	It("shares values, within allow_tgt", func() {
		r := start("")
		web, db := r.minion("web"), r.minion("db")
		web.ask("_mine", "data: {ip: 1, old: 2}")
		web.ask("_mine", "{clear: true, data: {ip: 3, key: {__saltmine_acl__: 1, __data__: 4, allow_tgt: web}}}")
		Expect(db.ask("_mine_get", "{tgt: '*', fun: ip}")).To(is("web: 3"))
		Expect(db.ask("_mine_get", "{tgt: '*', fun: 'ip,key,old'}")).To(is("ip: {web: 3}"))
		Expect(web.ask("_mine_get", "{tgt: '*', fun: key}")).To(is("web: 4"))
		web.ask("_mine_delete", "fun: ip")
		Expect(db.ask("_mine_get", "{tgt: '*', fun: ip}")).To(is("{}"))
	})
})
