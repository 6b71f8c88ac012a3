package master_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// answer sends a return, and fails unless the master acknowledges it.
func (m *minion) answer(jid string, result any) {
	GinkgoHelper()
	Expect(m.Return(m.ctx, protocol.Return{JID: jid, Fun: "test.echo", Return: result, Retcode: 0, Success: true})).To(Succeed())
}

// runner runs a runner as salt-run does, outside the master.
func (r *rig) runner(name string, words ...string) any {
	GinkgoHelper()
	cfg := *r.cfg
	cfg.RetPort = r.master.RequestAddress().Port
	set := runners.New(&cfg, runners.Options{})
	defer set.Close()
	result := set.Run(r.ctx, masterjob.Call{Function: name, Args: function.ParseCommandLine(words)})
	Expect(result.Err).NotTo(HaveOccurred())
	return value.From(result.Value)
}

var _ = Describe("PostgreSQL", Ordered, ContinueOnFailure, func() {
	const roles = "master_job_cache: pgjsonb\nevent_return: pgjsonb\n"
	var db *salttest.Postgres
	BeforeAll(func() { db = salttest.StartPostgres() })
	BeforeEach(func() { db.Query("TRUNCATE jids, salt_returns, salt_events") })
	eventually := func(sql string) AsyncAssertion {
		return Eventually(db.Query).WithArguments(sql).WithPolling(100 * time.Millisecond)
	}

	It("gets jobs, returns, runners' results and the events that are wanted, and answers for them", func() {
		r := start(roles + db.Options() + "event_return_whitelist: [salt/job/*, own/*]\nevent_return_blacklist: ['*/publish']")
		Expect(r.cfg.Unimplemented()).To(BeEmpty())
		web := r.minion("o'web")
		jid := r.publish("tgt: '*', fun: test.echo, arg: [\"'); DROP TABLE jids; --\"]")
		eventually("SELECT jid, load->>'fun', load ? 'key' FROM jids").Should(ConsistOf(jid + "|test.echo|f"))
		web.answer(jid, "é")
		web.answer(jid, "a copy")
		web.answer("req", 7)
		eventually("SELECT fun, id, return, success, full_ret->>'retcode' FROM salt_returns").
			Should(ConsistOf(`test.echo|o'web|"é"|true|0`, `test.echo|o'web|7|true|0`))
		Expect(db.Query("SELECT count(*) FROM jids")).To(ConsistOf("2"))
		eventually("SELECT tag FROM salt_events WHERE tag LIKE '%" + jid + "%' ORDER BY id").
			Should(Equal([]string{"salt/job/" + jid + "/new", "salt/job/" + jid + "/ret/o'web", "salt/job/" + jid + "/ret/o'web"}))

		Expect(os.RemoveAll(r.cfg.CacheDir + "/jobs")).To(Succeed())
		Expect(r.runner("jobs.lookup_jid", jid)).To(is(`o'web: é`))
		Expect(at(r.runner("jobs.list_jobs", "search_function=test.echo"), jid, "Target")).To(Equal("*"))
		eventually("SELECT fun FROM salt_returns WHERE fun LIKE 'runner.%'").Should(ConsistOf("runner.jobs.lookup_jid", "runner.jobs.list_jobs"))
	})

	It("gets what its columns cannot hold as well as they can, and is not held up by what it refuses", func() {
		db.Query("ALTER TABLE salt_returns ADD CONSTRAINT picky CHECK (jid <> 'refused')")
		DeferCleanup(func() { db.Query("ALTER TABLE salt_returns DROP CONSTRAINT picky") })
		r := start(roles + db.Options())
		web := r.minion("web")
		web.answer("refused", 1)
		Expect(web.Return(r.ctx, protocol.Return{
			JID: "odd", Fun: []any{strings.Repeat("f", 49), "g"}, Success: value.NewMap("f", true, "g", false),
			Return: value.NewMap("nul\x00", []byte{0xff, 0}, int64(1), math.NaN()),
		})).To(Succeed())
		Expect(web.FireEvent(r.ctx, strings.Repeat("t", 300), nil)).To(Succeed())
		eventually("SELECT length(fun), success, return FROM salt_returns").Should(ConsistOf("50|false|{\"1\": \"nan\", \"nul\ufffd\": \"\ufffd\ufffd\"}"))
		eventually("SELECT length(tag) FROM salt_events WHERE tag LIKE 'ttt%'").Should(ConsistOf("255"))
		sent := 0
		Eventually(func() ([]string, error) {
			sent++
			web.answer(fmt.Sprint("later", sent), 1)
			return filepath.Glob(r.cfg.CacheDir + "/returner_queues/pgjsonb/returns/refused/*")
		}).WithPolling(50 * time.Millisecond).Should(HaveLen(1))
		eventually("SELECT count(*) FROM salt_returns WHERE jid LIKE 'later%'").Should(ConsistOf(strconv.Itoa(sent)))
	})

	It("gets each acknowledged return and event once, though it was down and the master was killed meanwhile", func(ctx SpecContext) {
		site := salttest.NewMaster(salttest.Go(), roles+db.Options()+"timeout: 60").Start()
		site.AddMinion(salttest.Go(), "web", "").Start()
		db.Stop()
		var jid string
		for n := range 5 {
			output := site.Run("salt", "--show-jid", "web", "test.echo", fmt.Sprint("n", n)).Stdout
			Expect(output).To(HaveSuffix("n%d\n", n))
			jid = regexp.MustCompile(`\d{20}`).FindString(output)
		}
		Expect(site.Run("salt-run", "jobs.lookup_jid", jid).Stdout).To(Equal("web:\n    n4\n"))
		Expect(site.Run("salt-run", "jobs.lookup_jid", "20200101000000000000").Status).NotTo(BeZero())
		site.Stop(syscall.SIGKILL)
		site.Start()
		db.Start()
		const count = `SELECT (SELECT count(*) FROM jids WHERE load->>'fun' = 'test.echo'), (SELECT count(*) FROM salt_returns WHERE fun = 'test.echo'),
			(SELECT count(*) FROM salt_events WHERE tag LIKE '%/ret/web' AND data->>'fun' = 'test.echo')`
		eventually(count).Should(ConsistOf("5|5|5"))

		By("losing the note of what was stored")
		site.Run("salt", "web", "test.echo", "n5")
		eventually(count).Should(ConsistOf("6|6|6"))
		site.Stop(syscall.SIGKILL)
		for _, cursor := range must(filepath.Glob(site.Dir + "/cache/returner_queues/*/*/cursor")) {
			Expect(os.Remove(cursor)).To(Succeed())
		}
		site.Start()
		site.Run("salt-run", "test.arg", "last")
		eventually("SELECT count(*) FROM salt_events WHERE data->>'fun' = 'runner.test.arg'").Should(ConsistOf("2"))
		eventually("SELECT count(*) FROM salt_returns WHERE fun = 'runner.test.arg'").Should(ConsistOf("1"))
		Expect(db.Query(count)).To(ConsistOf("6|6|6"))
	})

	It("holds queues of items and of runners' calls", func() {
		r := start(strings.ReplaceAll(db.Options(), "returner.pgjsonb.", "queue.pgjsonb.") +
			"queue.pgjsonb.dbname: postgres\nqueue.pgjsonb.password: " + strings.SplitAfter(db.Options(), "pass: ")[1] + "runner_queue: {queue: calls}")
		Expect(r.runner("queue.insert", "todo", "[a, {b: 1}, c]", "backend=pgjsonb")).To(BeTrue())
		Expect(r.runner("queue.delete", "todo", "c", "backend=pgjsonb")).To(BeTrue())
		Expect(db.Query("SELECT data FROM todo ORDER BY id")).To(Equal([]string{`"a"`, `{"b": 1}`}))
		Expect(r.runner("queue.pop", "todo", "backend=pgjsonb")).To(is("[a]"))
		Expect(r.runner("queue.list_length", "todo", "backend=pgjsonb")).To(is("1"))
		r.runner("queue.insert_runner", "event.send", "args=[queued]")
		r.runner("queue.process_runner")
		r.event("queued")
		Expect(r.runner("queue.list_items", "calls", "backend=pgjsonb")).To(BeEmpty())
	})

	It("leaves returns unacknowledged once its queue is full, and still announces them", func() {
		r := start(roles + db.Options() + "returner_queue_size: 1")
		web := r.minion("web")
		db.Stop()
		web.answer("first", strings.Repeat("x", 1<<20))
		Expect(web.Return(r.ctx, protocol.Return{JID: "second", Fun: "test.echo", Return: 2})).NotTo(Succeed())
		r.event("second/ret/web")
		db.Start()
		eventually("SELECT jid FROM salt_returns").Should(ConsistOf("first", "second"))
	})

	It("loses its old jobs to the archive", func() {
		db.Query(`INSERT INTO jids VALUES ('old', '{}'), ('lively', '{}'); INSERT INTO salt_events (tag, data, master_id, alter_time) VALUES ('old', '{}', 'm', now() - interval '2 days');
			INSERT INTO salt_returns SELECT 'f', jid, '1', 'web', 'true', '{}', now() - age::interval FROM (VALUES ('old', '2 days'), ('lively', '2 days'), ('lively', '1 hour')) AS v(jid, age)`)
		start("master_job_cache: pgjsonb\narchive_jobs: True\n" + db.Options())
		eventually("SELECT jid FROM jids UNION ALL SELECT jid FROM salt_returns UNION ALL SELECT tag FROM salt_events").Should(ConsistOf("lively", "lively"))
		Expect(db.Query("SELECT jid FROM jids_archive UNION ALL SELECT jid FROM salt_returns_archive")).To(ConsistOf("old", "old", "lively"))
	})

	It("gets returns from the minions under ext_job_cache, and from the master those that they could not store", func() {
		site := salttest.NewMaster(salttest.Go(), "ext_job_cache: pgjsonb\ntimeout: 60\n"+db.Options()).Start()
		site.AddMinion(salttest.Go(), "able", db.Options()).Start()
		site.AddMinion(salttest.Go(), "unable", fmt.Sprintf("returner.pgjsonb: {host: 127.0.0.1, port: %d}", salttest.FreePorts(1)[0])).Start()
		site.Run("salt", "*", "test.echo", "hello")
		// Only the master's copy has the field cmd.
		eventually("SELECT id, full_ret ? 'cmd' FROM salt_returns WHERE fun = 'test.echo'").Should(ConsistOf("able|f", "unable|t"))
		Expect(db.Query("SELECT count(*) FROM jids WHERE load->>'fun' = 'test.echo'")).To(ConsistOf("1"))
	})
})

var _ = It("A Python returner stores jobs and events, and gets what it missed while it failed", func() {
	salttest.NeedPython()
	r := start("master_job_cache: ledger\nevent_return: [ledger]\nevent_return_whitelist: [own/*]\nreturner_dirs: [$dir/own]\nledger.dir: $dir", "own/ledger.py", `
import json, os
def note(*line):
    if os.path.exists(__opts__["ledger.dir"] + "/down"):
        open(__opts__["ledger.dir"] + "/tried", "w").close()
        raise OSError("down")
    with open(__opts__["ledger.dir"] + "/ledger", "a") as ledger:
        ledger.write(json.dumps(line) + "\n")
def prep_jid(nocache=False, passed_jid=None):
    return passed_jid
def save_load(jid, load, minions=None):
    note("load", load["fun"], minions)
def returner(ret):
    note("return", ret["id"], ret["return"])
def event_return(events):
    for event in events:
        note("event", event["tag"], event["data"]["data"])
def get_load(jid):
    return {"fun": "test.old"}
def get_jid(jid):
    return {"db": {"return": "old"}}
`, "down", "")
	web := r.minion("web")
	web.answer(r.publish("tgt: web, fun: test.echo"), "hello")
	Expect(web.FireEvent(r.ctx, "own/news", 1)).To(Succeed())
	Eventually(r.dir + "/tried").Should(BeAnExistingFile())
	Expect(os.Remove(r.dir + "/down")).To(Succeed())
	Eventually(func() []string {
		ledger, _ := os.ReadFile(r.dir + "/ledger")
		return strings.Split(strings.TrimSpace(string(ledger)), "\n")
	}).Should(ConsistOf(`["load", "test.echo", ["web"]]`, `["return", "web", "hello"]`, `["event", "own/news", 1]`))
	Expect(r.runner("jobs.lookup_jid", "20200101000000000000")).To(is("db: old"))
})

var _ = It("master_tops merges what a classifier and Python sources say of the minion that asks", func() {
	salttest.NeedPython()
	r := start("master_tops: {ext_nodes: sh $dir/classify, broken: {}, roles: {prefix: role_}}",
		"classify", `echo "{environment: base, classes: {'of_$1': null}}"`,
		"cache/extmods/tops/broken.py", "def top(**kwargs):\n    raise ValueError",
		"cache/extmods/tops/roles.py", `def top(**kwargs):
    return {"base": [__opts__["master_tops"]["roles"]["prefix"] + kwargs["grains"]["role"]], "qa": [kwargs["opts"]["id"]]}`)
	Expect(r.minion("web $(id)").ask("_master_tops", "opts: {id: db, grains: {role: web}}")).To(is("{base: [of_web $(id), role_web], qa: [web $(id)]}"))
})

var _ = It("A resource's return is not taken for its minion's", func() {
	r := start("")
	web := r.minion("web")
	jid := r.publish("tgt: web, fun: test.echo")
	web.ask("_return", "{jid: '"+jid+"', return: of the resource, resource_id: dummy}")
	web.answer(jid, "own")
	Expect(r.event("/ret/web").At("return")).To(Equal("own"))
	Expect(r.jobs.Returns(jid)).To(ConsistOf(HaveField("Value", "own")))
})
