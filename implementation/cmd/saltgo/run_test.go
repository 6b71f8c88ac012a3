package main_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const siteRunner = `
import salt.client
import salt.runner

def everything(minion_config):
    return {
        "caller": salt.client.Caller(minion_config).cmd("test.echo", "from the caller"),
        "minions": salt.client.LocalClient(__opts__["conf_file"]).cmd("web1", "test.ping"),
        "runner": salt.runner.RunnerClient(__opts__).cmd("test.arg", ["nested"]),
        "dunder": __salt__["salt.cmd"]("test.echo", "on the master"),
    }

def fail():
    __context__["retcode"] = 9
    return "gave up"
`

var _ = Describe("salt-run", Ordered, ContinueOnFailure, func() {
	var site *salttest.Master
	var web *salttest.Minion
	var jid string

	BeforeAll(func() {
		site = salttest.NewMaster(salttest.Go(), "timeout: 60")
		site.Write("pillar/top.sls", "base: {'*': [common]}")
		site.Write("pillar/common.sls", "tier: {{ grains.get('role', 'none') }}")
		site.Write("salt/change.sls", "change: test.succeed_with_changes")
		site.Write("salt/broken.sls", "broken: test.fail_without_changes")
		web = site.Start().AddMinion(salttest.Go(), "web1", "grains: {role: web}\nmine_functions: {test.echo: [ore]}").Start()
		site.AddMinion(salttest.Go(), "gone1", "")
		jid = jobID.FindString(site.Run("salt", "--show-jid", "--metadata", "{ticket: 7}", "web1", "test.echo", "hello").Stdout)
	})

	run := func(line string) salttest.Result {
		return site.Run("salt-run", words(strings.ReplaceAll(line, "JID", jid))...)
	}

	DescribeTable("answers", func(line, want string) {
		result := run(line + " --out=json")
		Expect(result.Status).To(BeZero(), "%v", result)
		Expect(strings.ReplaceAll(result.Stdout, jid, "JID")).To(MatchJSON(want))
	},
		EntryDescription("%[1]s"),
		Entry(nil, "jobs.lookup_jid JID", `{"web1": "hello"}`),
		Entry(nil, "jobs.lookup_jid 20200101000000000000", `{}`),
		Entry(nil, "jobs.exit_success JID", `{"web1": true}`),
		Entry(nil, "jobs.list_jobs search_function=test.echo end_time=2020-01-01", `{}`),
		Entry(nil, "manage.status tgt=gone1 timeout=0.01 gather_job_timeout=0.01", `{"up": [], "down": ["gone1"]}`),
		Entry(nil, "manage.up web1", `["web1"]`),
		Entry(nil, "manage.present", `["web1"]`),
		Entry(nil, "manage.not_present", `["gone1"]`),
		Entry(nil, "mine.update web1", `{"web1": true}`),
		Entry(nil, "mine.get * test.echo", `{"web1": "ore"}`),
		Entry(nil, "cache.clear_mine web1", `true`),
		Entry(nil, "cache.mine web1", `{"web1": {}}`),
		Entry(nil, "cache.pillar role:web tgt_type=grain", `{"web1": {"tier": "web"}}`),
		Entry(nil, "pillar.show_pillar web1 role=db", `{"tier": "db"}`),
		Entry(nil, "pillar.show_top web1", `{"base": {"*": ["common"]}}`),
		Entry(nil, "cache.store site/racks r1 {power:__2}", `null`),
		Entry(nil, "cache.list site/racks", `["r1"]`),
		Entry(nil, "cache.fetch site/racks r1", `{"power": 2}`),
		Entry(nil, "cache.flush site", `true`),
		Entry(nil, "cache.fetch site/racks r1", `{}`),
		Entry(nil, "fileserver.clear_file_list_cache", `{}`),
		Entry(nil, "fileserver.envs backend=roots", `["base"]`),
		Entry(nil, "fileserver.file_list", `["broken.sls", "change.sls"]`),
		Entry(nil, "salt.cmd pillar.get tier with_pillar=True", `"none"`),
		Entry(nil, "salt.cmd cp.list_states", `["broken", "change"]`),
		Entry(nil, "salt.execute web1 test.echo arg=[hi]", `{"web1": "hi"}`),
		Entry(nil, "test.arg 1 a=b", `{"args": [1], "kwargs": {"a": "b"}}`),
	)

	It("describes jobs, and finds them by their metadata", func() {
		var jobs map[string]struct {
			Function string
			Minions  []string
			Result   map[string]map[string]any
		}
		Expect(json.Unmarshal([]byte(run("jobs.last_run metadata={ticket:__7} --out=json").Stdout), &jobs)).To(Succeed())
		Expect(jobs).To(HaveLen(1))
		Expect(jobs[jid].Function).To(Equal("test.echo"))
		Expect(jobs[jid].Minions).To(ConsistOf("web1"))
		Expect(jobs[jid].Result["web1"]).To(HaveKeyWithValue("return", "hello"))
	})

	It("exports returns to Salt's layout", func() {
		Expect(run("jobs.export JID --out=json").Stdout).To(MatchJSON(`{"jobs": 1, "returns": 1}`))
		Expect(filepath.Glob(site.Dir + "/cache/jobs/*/*/web1/return.p")).To(HaveLen(1))
	})

	It("lists running jobs and versions, and deletes the keys of minions that are down", func() {
		Expect(run("manage.down removekeys=True tgt=gone1 timeout=0.01 gather_job_timeout=0.01").Stdout).To(Equal("- gone1\n"))
		Expect(site.Dir + "/pki/minions/gone1").NotTo(BeAnExistingFile())
		Expect(run("manage.versions --out=json").Stdout).To(MatchJSON(
			`{"Up to date": {"web1": "` + release.SaltVersion + `"}, "Master": "` + release.SaltVersion + `"}`))
		sleeper := jobID.FindString(site.Run("salt", "--async", "web1", "test.sleep", "600").Stdout)
		Eventually(func() string { return run("jobs.active").Stdout }).Should(HavePrefix(sleeper + ":\n"))
	})

	DescribeTable("fails, unlike Salt,", func(line, message string) {
		result := run(line)
		Expect(result.Stdout).To(ContainSubstring(message))
		Expect(result.Status).To(Equal(1))
	},
		Entry("for an unknown runner", "no.such", "'no.such' is not available."),
		Entry("for a missing argument", "jobs.lookup_jid", "Passed invalid arguments"),
		Entry("for a job id that is a path", "jobs.list_job ../x", "is not a job id"),
		Entry("for a bank outside the cache", "cache.flush ../pki", "is not a name inside the cache"),
		Entry("for the whole cache as a bank", "cache.flush .", "is not a name inside the cache"),
		Entry("for an unknown execution function", "salt.cmd no.such", "'no.such' is not available."),
	)

	It("leaves a runner with the master under --async", func() {
		started := jobID.FindString(run("--async test.arg later").Stderr)
		Eventually(func() string { return run("jobs.lookup_jid " + started).Stdout }).Should(ContainSubstring("- later"))
	})

	// sendUntil fires an event until a command, which cannot say when it has begun to listen, has ended.
	sendUntil := func(command *exec.Cmd, tag, data string) *gbytes.Buffer {
		output := gbytes.NewBuffer()
		command.Stdout, command.Stderr = output, output
		Expect(command.Start()).To(Succeed())
		ended := make(chan error, 1)
		go func() { ended <- command.Wait() }()
		Eventually(func() chan error {
			site.Run("salt-run", "event.send", tag, data)
			return ended
		}).Should(Receive(Succeed()), func() string { return string(output.Contents()) })
		return output
	}

	It("prints the events that fit a pattern", func(ctx SpecContext) {
		watcher := salttest.Go().Command(ctx, "salt-run", "-c", site.Dir, "state.event", "deploy/*", "count=1")
		Expect(sendUntil(watcher, "deploy/done", "{id: web1}")).To(gbytes.Say(`^deploy/done\t\{"id": "web1", "_stamp": "[^"]+"\}\n`))
	})

	It("syncs a Python runner, which calls back into Caller, LocalClient and other runners", func() {
		if _, err := exec.LookPath("python3"); err != nil {
			Skip("python3 is not on PATH")
		}
		source := site.Write("salt/_runners/custom.py", siteRunner)
		Expect(run("saltutil.sync_runners").Stdout).To(Equal("- runners.custom\n"))
		Expect(run("--out=json custom.everything " + web.ConfigFile).Stdout).To(MatchJSON(`{"caller": "from the caller",
			"minions": {"web1": true}, "runner": {"args": ["nested"], "kwargs": {}}, "dunder": "on the master"}`))
		Expect(run("custom.fail")).To(Equal(salttest.Result{Stdout: "gave up\n", Status: 9}))
		Expect(os.Remove(source)).To(Succeed())
		Expect(run("saltutil.sync_all --out=json").Stdout).To(ContainSubstring(`"runners": []`))
		Expect(run("custom.fail").Stdout).To(Equal("'custom.fail' is not available.\n"))
	})

	Describe("state.orchestrate", func() {
		type result struct {
			ID      string `json:"__id__"`
			JID     string `json:"__jid__"`
			Result  *bool
			Comment string
			Changes json.RawMessage
		}
		orchestrate := func(sls string, args ...string) (byID map[string]result, status int) {
			site.Write("salt/orch.sls", sls)
			ended := site.Run("salt-run", append([]string{"--out=json", "state.orchestrate", "orch"}, args...)...)
			var answer struct{ Data map[string]map[string]result }
			Expect(json.Unmarshal([]byte(ended.Stdout), &answer)).To(Succeed(), "%v", ended)
			byID = map[string]result{}
			for _, state := range answer.Data["test_master"] {
				byID[state.ID] = state
			}
			return byID, ended.Status
		}

		It("directs minions, runners and the wheel", func() {
			results, status := orchestrate(orchestration+"keys: {salt.wheel: [name: key.list, match: {{ pillar.which }}]}", "pillar={which: rejected}")
			Expect(status).To(BeZero(), "%v", results)
			Expect(results["ping"].Comment).To(Equal("Function ran successfully. Function test.ping ran on web1."))
			Expect(results["apply"].Comment).To(Equal("States ran successfully. Updating web1."))
			Expect(results["echo"].Changes).To(MatchJSON(`{"return": {"args": [], "kwargs": {"greeting": "hello"}}}`))
			Expect(results["keys"].Changes).To(MatchJSON(`{"return": {"minions_rejected": []}}`))
			Expect(results).To(HaveEach(HaveField("JID", MatchRegexp(jobID.String()))))
			Expect(run("jobs.lookup_jid " + results["ping"].JID + " --out=json").Stdout).To(MatchJSON(`{"web1": true}`))
		})

		It("runs runners side by side", func() {
			// Each of the two orchestrations waits for the other's file.
			site.Write("salt/meet.sls", "meet: {cmd.run: [name: 'touch {{ pillar.own }}; until [ -e {{ pillar.other }} ]; do sleep 0.05; done', cwd: "+site.Dir+"]}")
			site.Write("salt/idle.sls", "idle: test.nop")
			results, _ := orchestrate(`
both:
  salt.parallel_runners:
    - runners:
        a: [name: state.orch, kwarg: {mods: meet, pillar: {own: a, other: b}}]
        b: [name: state.orch, kwarg: {mods: meet, pillar: {own: b, other: a}}]
idle: {salt.parallel_runners: [runners: {state.orch: [kwarg: {mods: idle}]}]}
plain: {salt.parallel_runners: [runners: test.arg]}
failing: {salt.parallel_runners: [runners: {test.arg: null, no.such: null}]}
malformed: {salt.parallel_runners: [runners: [test.arg]]}`)
			Expect(results["both"].Comment).To(Equal("All runner functions executed successfully."), "%s", results["both"].Changes)
			Expect(results["idle"].Changes).To(MatchJSON(`{}`))
			Expect(results["plain"].Changes).To(MatchJSON(`{"ret": {"test.arg": {"args": [], "kwargs": {}}}}`))
			Expect(results["failing"].Comment).To(Equal("Runner no.such failed."))
			Expect(results["malformed"].Result).To(HaveValue(BeFalse()))
		})

		It("runs one state or high data, and shows an orchestration without running it", func() {
			Expect(run("state.orchestrate_single fun=salt.function name=test.echo tgt=web1 arg=[single]")).To(
				And(HaveField("Stdout", ContainSubstring("ran on web1")), HaveField("Status", 0)))
			Expect(run("state.orchestrate_high {a:__{salt.state:__[tgt:__web1,__sls:__broken]}}")).To(
				And(HaveField("Stdout", ContainSubstring("Run failed on minions: web1")), HaveField("Status", 1)))
			site.Write("salt/orch.sls", "a: {salt.state: [tgt: {{ pillar.who }}]}")
			Expect(run("state.orchestrate_show_sls orch queue=False pillar={who:__db1} --out=json").Stdout).To(MatchJSON(
				`{"test_master": {"a": {"salt": [{"tgt": "db1"}, "state", {"order": 10000}], "__sls__": "orch", "__env__": "base"}}}`))
		})

		It("fails with a minion, unless that is allowed, and holds back what depends on it", func() {
			results, status := orchestrate(`
strict: {salt.state: [tgt: web1, sls: broken, batch: 1]}
lenient: {salt.state: [tgt: web1, sls: broken, fail_minions: web1]}
nobody: {salt.state: [tgt: nobody, highstate: True]}
missing: {salt.state: [tgt: web1, sls: no-such]}
retcode: {salt.function: [name: test.retcode, tgt: web1, arg: [3]]}
after: {salt.runner: [name: test.arg, require: [strict]]}`)
			Expect(status).To(Equal(1))
			Expect(results["strict"].Comment).To(Equal("Run failed on minions: web1"))
			Expect(results["missing"].Comment).To(MatchRegexp("^Run failed on minions: web1\nMinion web1 returned errors: .*no-such"))
			Expect(results["lenient"].Result).To(HaveValue(BeTrue()))
			Expect(results["nobody"].Comment).To(Equal("No minions returned"))
			Expect(results["retcode"].Result).To(HaveValue(BeFalse()))
			Expect(results["after"].Comment).To(HavePrefix("One or more requisite failed"))
		})

		It("changes nothing under test=True, even where a state says test: False", func() {
			marker := filepath.Join(site.Dir, "marker")
			site.Write("salt/touch.sls", marker+": {file.managed: [contents: x]}")
			results, _ := orchestrate("apply: {salt.state: [tgt: web1, sls: touch, test: False]}\n"+
				"run: {salt.function: [name: cmd.run, tgt: web1, arg: [touch "+marker+"]]}\n"+
				"many: {salt.parallel_runners: [runners: {salt.cmd: [kwarg: {fun: cmd.run, cmd: touch "+marker+"}]}]}", "test=True")
			Expect(results).To(HaveEach(HaveField("Result", BeNil())))
			Expect(marker).NotTo(BeAnExistingFile())
		})

		It("lets its templates ask runners", func() {
			results, _ := orchestrate("{% for id in salt.saltutil.runner('manage.up', tgt='web*') %}\n{{ id }}: test.nop\n{% endfor %}")
			Expect(results).To(HaveKey("web1"))
		})

		It("stops an orchestration that runs itself", func() {
			results, status := orchestrate("again: {salt.runner: [name: state.orch, mods: orch]}")
			Expect(string(results["again"].Changes)).To(ContainSubstring("nested more than 16 deep"))
			Expect(status).To(Equal(1))
		})

		It("waits for events, up to a timeout", func(ctx SpecContext) {
			results, _ := orchestrate("late: {salt.wait_for_event: [name: never, id_list: [web1], timeout: 0.05]}")
			Expect(results["late"].Comment).To(Equal("Timeout value reached."))
			site.Write("salt/orch.sls", "up: {salt.wait_for_event: [name: 'boot/*', id_list: [a, b]]}")
			waiter := salttest.Go().Command(ctx, "salt-run", "-c", site.Dir, "state.orch", "orch")
			Expect(sendUntil(waiter, "boot/done", "{data: {id: [b, a]}}")).To(gbytes.Say("All events seen"))
		})
	})
})
