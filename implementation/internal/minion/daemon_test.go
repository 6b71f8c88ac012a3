package minion_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// waitFor is a command that ends when a file appears.
func waitFor(file string) string { return "until [ -e " + file + " ]; do sleep 0.05; done" }

var _ = Describe("salt-minion", Ordered, ContinueOnFailure, func() {
	var site master
	var web *salttest.Minion
	BeforeAll(func() {
		site = startMaster(salttest.Go(), "{peer: {'.*': ['test.*']}, file_recv: true, require_minion_sign_messages: true}")
		site.Write("pillar/top.sls", "base: {'*': [data]}")
		site.Write("pillar/data.sls", "role: {{ grains.get('role', 'none') }}")
		web = site.AddMinion(salttest.Go(), "web", "{minion_sign_messages: true, file_buffer_size: 4, mine_functions: {test.echo: [mined]}}").Start()
	})
	addMinion := func(id, options string) *salttest.Minion {
		return site.AddMinion(salttest.Go(), id, "minion_sign_messages: true\n"+options)
	}
	isRunning := func(id, jid string) func() any {
		return func() any { return at(site.call(id, "saltutil.find_job", jid), "jid") }
	}

	DescribeTable("words a failure as Salt does", func(want, name string, words ...string) {
		Expect(site.run("web", name, words...)).To(And(HaveField("Value", HavePrefix(want)), HaveField("Retcode", 1), HaveField("Success", false)))
	},
		Entry("no function", "'test.nope' is not available.", "test.nope"),
		Entry("no argument", "Passed invalid arguments to test.echo: echo() missing 1", "test.echo"),
		Entry("a bad keyword", "ERROR executing 'test.ping': The following keyword", "test.ping", "a=1"),
		Entry("an error", "ERROR: Specified cwd", "cmd.run", "pwd", "cwd=/no/such"),
		Entry("a crash", "The minion function caused an exception", "test.exception"),
	)

	It("runs a compound command", func(ctx context.Context) {
		job := localclient.Job{Target: "web", Function: []any{"test.retcode", "test.echo"}, Args: []any{[]any{int64(3)}, []any{"x"}}, Timeout: salttest.Patience}
		event := must(site.client.Run(ctx, job))[0].Event
		Expect(pyval.Repr([]any{event.At("return"), event.At("retcode")})).
			To(Equal("[{'test.retcode': True, 'test.echo': 'x'}, {'test.retcode': 3, 'test.echo': 0}]"))
	})

	It("renders its pillar again when a grain changes", func() {
		Expect(site.call("web", "pillar.get", "role")).To(Equal("none"))
		site.call("web", "grains.setval", "role", "edge")
		Expect(site.call("web", "pillar.get", "role")).To(Equal("edge"))
	})

	It("fills the mine when it starts", func() {
		Eventually(func() any { return at(site.call("web", "mine.get", "*", "test.echo"), "web") }).Should(Equal("mined"))
	})

	It("pushes a file in pieces", func() {
		Expect(site.call("web", "cp.push", web.Write("report", "ten bytes!"), "upload_path=/r")).To(BeTrue())
		Expect(hostinfo.Text(filepath.Join(site.Config.CacheDir, "minions/web/files/r"))).To(Equal("ten bytes!"))
	})

	It("lets salt-call publish to peers, and tells the master of the call", func() {
		next := site.listen("salt/job/")
		Expect(web.Run("salt-call", "--out=json", "publish.publish", "web", "test.echo", "hi", "timeout=100").Stdout).To(MatchJSON(`{"local": {"web": "hi"}}`))
		Eventually(func() any { return next().Data.At("fun") }).Should(Equal("publish.publish"))
	})

	It("shares its jobs and its schedule with salt-call", func() {
		file := filepath.Join(web.Dir, "job.pid")
		jid := site.publish("web", "cmd.run", "echo $$ >"+file+"; exec sleep 600")
		pid := awaitPID(file)
		Expect(web.Run("salt-call", "saltutil.running").Stdout).To(ContainSubstring(jid))
		Expect(web.Run("salt-call", "saltutil.kill_job", jid).Stdout).To(ContainSubstring("Signal 9 sent to job " + jid))
		Eventually(isAlive).WithArguments(pid).Should(BeFalse())
		Eventually(isRunning("web", jid)).Should(BeNil())

		next := site.listen("ticked")
		Expect(web.Run("salt-call", "schedule.add", "tick", "function=event.send", "job_args=[ticked]", "seconds=0.1").Status).To(BeZero())
		Expect(at(next().Data, "data:__pub_schedule")).To(Equal("tick"))
		Expect(hostinfo.Text(filepath.Join(web.Dir, "minion.d/_schedule.conf"))).To(ContainSubstring("tick:"))
		Expect(at(site.call("web", "schedule.delete", "tick"), "result")).To(BeTrue())
	})

	It("queues jobs beyond process_count_max in order, and refuses those beyond the queue", func() {
		busy := addMinion("busy", "process_count_max: 1\nprocess_queue_max: 2").Start()
		gate, order := filepath.Join(busy.Dir, "gate"), filepath.Join(busy.Dir, "order")
		site.publish("busy", "cmd.run", "echo $$ >"+gate+".pid; "+waitFor(gate)+"; echo 1 >>"+order)
		awaitPID(gate + ".pid")
		site.publish("busy", "cmd.run", "echo 2 >>"+order)
		last := site.publish("busy", "cmd.run", "echo 3 >>"+order)
		Expect(isRunning("busy", last)()).To(Equal(last))
		Expect(site.call("busy", "test.ping")).To(ContainSubstring("2 jobs are already waiting"))
		write(gate, "")
		Eventually(hostinfo.Text).WithArguments(order).Should(Equal("1\n2\n3"))
	})

	It("applies its startup states and announces itself with the chosen grains", func() {
		next := site.listen("salt/minion/fresh/start")
		marker := filepath.Join(site.Dir, "started")
		site.Write("salt/boot.sls", marker+": {file.managed: [{contents: up}]}")
		addMinion("fresh", "startup_states: sls\nsls_list: [boot]\nstart_event_grains: [id]").Start()
		Expect(at(next().Data, "grains:id")).To(Equal("fresh"))
		Eventually(hostinfo.Text).WithArguments(marker).Should(Equal("up"))
	})

	It("obeys minion_blackout", func() {
		dark := addMinion("dark", "grains: {minion_blackout: true, minion_blackout_whitelist: [test.ping]}").Start()
		Expect(site.call(dark.ID, "test.echo", "x")).To(ContainSubstring("blackout mode"))
	})

	It("refuses a master with another fingerprint, and says why", func() {
		result := addMinion("wary", "master_finger: 'aa:bb'").Run("salt-minion")
		Expect(result.Status).NotTo(BeZero())
		Expect(result.Stderr).To(ContainSubstring("not trusted"))
	})

	It("shows the fingerprints that salt-key does", func() {
		Expect(site.Run("salt-key", "-f", "web").Stdout).To(ContainSubstring(" " + site.call("web", "key.finger").(string) + "\n"))
		addMinion("sure", fmt.Sprintf("master_finger: '%s'", site.call("web", "key.finger_master"))).Start()
	})

	It("tells salt-call that its key is not accepted", func() {
		stranger := addMinion("stranger", "")
		Expect(os.Remove(filepath.Join(site.Config.PKIDir, "minions/stranger"))).To(Succeed())
		Expect(stranger.Run("salt-call", "test.ping")).To(And(HaveField("Status", 2), HaveField("Stderr", ContainSubstring("has the minion key been accepted?"))))
	})

	It("delivers a result that finished while the master was down", func() {
		gate := filepath.Join(web.Dir, "gate")
		jid := site.publish("web", "cmd.run", "echo $$ >"+gate+".pid; "+waitFor(gate)+"; echo late")
		pid := awaitPID(gate + ".pid")
		Expect(site.Stop(syscall.SIGTERM)).To(BeZero())
		write(gate, "")
		Eventually(isAlive).WithArguments(pid).Should(BeFalse())
		DeferCleanup(web.Await)
		site.Start()
		Eventually(func() string { return site.Run("salt-run", "jobs.lookup_jid", jid).Stdout }).WithPolling(500 * time.Millisecond).Should(ContainSubstring("late"))
	})

	It("ends its commands on SIGTERM, says so, and exits 0", func() {
		file := filepath.Join(web.Dir, "last.pid")
		jid := site.publish("web", "cmd.run", "trap '' TERM; echo $$ >"+file+"; sleep 600")
		next := site.listen("salt/job/" + jid + "/ret")
		pid := awaitPID(file)
		Expect(web.Stop(syscall.SIGTERM)).To(BeZero())
		Expect(isAlive(pid)).To(BeFalse())
		Expect(next().Data.At("return")).To(ContainSubstring("the minion is shutting down"))
	})

	It("delivers the result of a job that stops the minion", func() {
		addMinion("last", "").Start()
		Expect(site.call("last", "cmd.run", "kill -TERM $PPID; sleep 0.2; echo stopping")).To(Equal("stopping"))
	})
})

var _ = Describe("A minion with two masters", func() {
	var first, second master
	start := func(options string) *salttest.Minion {
		first, second = startMaster(salttest.Go(), ""), startMaster(salttest.Go(), "")
		first.Write("salt/name", "first")
		second.Write("salt/name", "second")
		second.AddMinion(salttest.Go(), "m", "")
		return first.AddMinion(salttest.Go(), "m", fmt.Sprintf("master: ['127.0.0.1:%d', '127.0.0.1:%d']\n%s",
			first.Config.RetPort, second.Config.RetPort, options)).Start()
	}
	source := func(m master) func() any {
		return func() any {
			job := jobFor("m", "cp.get_file_str", []string{"salt://name"})
			job.Timeout, job.GatherTimeout = 500*time.Millisecond, time.Nanosecond
			return must(m.client.Run(context.Background(), job))[0].Value
		}
	}

	It("serves both, each from its own files", func() {
		start("")
		Eventually(source(second)).Should(Equal("second"))
		Eventually(source(first)).Should(Equal("first"))
	})

	It("fails over from one that is stuck, and back again", func() {
		start("master_type: failover\nmaster_alive_interval: 0.5\nauth_timeout: 2\nauth_tries: 1\nmaster_failback: true")
		pid := awaitPID(first.Config.PIDFile)
		Expect(syscall.Kill(pid, syscall.SIGSTOP)).To(Succeed())
		Eventually(source(second)).Should(Equal("second"))
		Expect(syscall.Kill(pid, syscall.SIGCONT)).To(Succeed())
		Eventually(source(first)).Should(Equal("first"))
	})
})

var _ = DescribeTable("Against a real master, the minion", Label("real-salt"), func(transport string) {
	site := startMaster(salttest.Real(), "{peer: {'.*': ['.*']}, file_recv: true, transport: "+transport+"}")
	site.Write("pillar/top.sls", "base: {'*': [data]}")
	site.Write("pillar/data.sls", "who: {{ grains.id }}")
	site.Write("salt/top.sls", "base: {'*': [motd]}")
	site.Write("salt/motd.j2", "hello {{ pillar.who }}")
	site.Write("salt/motd.sls", site.Dir+"/motd: {file.managed: [{source: 'salt://motd.j2'}, {template: jinja}]}")
	web := site.AddMinion(salttest.Go(), "web", "").Start()

	Expect(site.Run("salt", "-t", "100", "web", "state.apply").Stdout).To(ContainSubstring("Succeeded: 1 (changed=1)"))
	Expect(hostinfo.Text(site.Dir + "/motd")).To(Equal("hello web"))
	Expect(web.Run("salt-call", "--out=json", "publish.publish", "*", "test.ping", "timeout=100").Stdout).To(MatchJSON(`{"local": {"web": true}}`))
	Expect(site.call("web", "mine.send", "test.echo", "x")).To(BeTrue())
	Expect(at(site.call("web", "mine.get", "*", "test.echo"), "web")).To(Equal("x"))
	Expect(site.call("web", "cp.push", site.Dir+"/motd")).To(BeTrue())
},
	Entry("applies a highstate, publishes, mines and pushes over ZeroMQ", "zeromq"),
	Entry("does the same over TCP", "tcp"),
)
