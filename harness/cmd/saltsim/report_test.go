package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/shards"
)

var reportFiles = []string{"result.json", "junit.xml", "summary.md", "report.html"}

func (w *workspace) textOf(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(text)
}

// keepRecord copies a run that was recorded on real Salt.
func (w *workspace) keepRecord(name, fixture string) string {
	text, err := fixtures.FS.ReadFile("records/" + fixture)
	Expect(err).NotTo(HaveOccurred())
	return w.write(name, string(text))
}

var _ = Describe("Reports", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	It("hold no pillar, and come out the same when the run is judged again", func() {
		w.write("pillar/top.sls", "base: {'*': [db]}")
		w.write("pillar/db.sls", "motto: {{ 'open-sesame' }}\n")
		stdout, _ := w.run(1, "run", "--runtime", "process", "--pillar", "pillar", w.write("mine.yaml", `
format: 1
name: mine
nodes: {master: {}, minion: {}}
files:
  pillar/unused.sls: {yaml: {motto: abracadabra}}
  salt/show.sls: {text: "show: {test.fail_without_changes: [{name: 'says {{ pillar.motto }}'}]}"}
steps:
  - {name: apply, salt-call: {node: minion, fun: state.show_low_sls, arg: [show]}}
checks:
  - {name: wrong, result: {step: apply, equals: something else}}
`))
		Expect(w.textOf("saltsim-out/runs/mine/zeromq/record.jsonl")).To(And(ContainSubstring("says [pillar "), Not(MatchRegexp("open-sesame|abracadabra"))))
		Expect(stdout).To(And(ContainSubstring("says [pillar "), Not(MatchRegexp("open-sesame|abracadabra"))))
		first := map[string]string{}
		for _, name := range reportFiles {
			first[name] = w.textOf("saltsim-out/" + name)
			Expect(first[name]).To(And(ContainSubstring("[pillar "), ContainSubstring("saltsim run ./mine.yaml"), Not(MatchRegexp("open-sesame|abracadabra"))), name)
		}

		By("judging a copy without hidden files, as a CI system's artifact is")
		Expect(os.Remove(filepath.Join(w.dir, "saltsim-out/.saltsim"))).To(Succeed())
		w.write("saltsim-out/report.html", "stale")
		w.run(1, "report", "saltsim-out")
		for _, name := range reportFiles {
			Expect(w.textOf("saltsim-out/"+name)).To(Equal(first[name]), name)
		}

		By("judging one folder of it")
		w.run(1, "report", "saltsim-out/runs/mine", "--out", "part")
		Expect(w.textOf("part/summary.md")).To(And(ContainSubstring("saltsim run ./mine.yaml"), Not(ContainSubstring("open-sesame"))))

		By("missing a record")
		Expect(os.RemoveAll(filepath.Join(w.dir, "saltsim-out/runs/mine"))).To(Succeed())
		_, stderr := w.run(2, "report", "saltsim-out")
		Expect(stderr).To(ContainSubstring("record.jsonl is gone"))
		Expect(w.textOf("saltsim-out/result.json")).To(Equal(first["result.json"]))
	})

	It("are made of a run that was killed, whose folder no other run may take before", func() {
		const torn = "saltsim-out/runs/first/zeromq/record.jsonl"
		const endless = "format: 1\nname: NAME\nnodes: {master: {}}\nsteps: [{name: nap, idle: 1h}]\n"
		args := []string{"run", "--runtime", "process"}
		for _, name := range []string{"first", "second"} {
			args = append(args, w.write(name+".yaml", strings.Replace(endless, "NAME", name, 1)))
		}
		session := w.start(args...)
		Eventually(w.textOf).WithArguments(torn).Should(ContainSubstring(`"name":"nap"`))
		_, stderr := w.run(2, args...)
		Expect(stderr).To(ContainSubstring("another saltsim is still writing to saltsim-out"))
		session.Kill().Wait()
		Eventually(w.processes).Should(BeEmpty())
		Expect(filepath.Join(w.dir, "saltsim-out/result.json")).NotTo(BeAnExistingFile())
		w.write(torn, w.textOf(torn)+`{"at":99000000000,"sample":{"node":"mas`)

		for range 2 {
			w.run(3, "report", "saltsim-out")
			run := w.result()
			Expect(run.Problem).To(ContainSubstring("killed"))
			Expect(run.Scenarios).To(HaveExactElements(
				HaveField("Checks", ContainElement(check("steps-ran", result.Inconclusive, "cut short"))),
				And(HaveField("Name", "second"), HaveField("Reason", "the run ended before it"))))
		}
		Expect(w.textOf("saltsim-out/report.html")).To(ContainSubstring("nap, unfinished"))
	})

	It("merge runs and compare them", func() {
		a := w.keepRecord("a.jsonl.gz", "idle-fleet/3006.16.zeromq.pass.jsonl.gz")
		b := w.keepRecord("b.jsonl.gz", "nested-publish-deadlock/3008.2+1.gb5efe1f9a9.tcp.fail.jsonl.gz")
		w.run(1, "report", a, b)
		Expect(w.textOf("saltsim-report/report.html")).To(And(ContainSubstring("1 of 2 scenarios failed"), ContainSubstring("fault: stalled-listeners")))

		stdout, _ := w.run(0, "compare", a, a, "--tolerance", "0")
		Expect(stdout).To(ContainSubstring("PASS No difference"))
		_, stderr := w.run(2, "compare", a, b)
		Expect(stderr).To(ContainSubstring("no scenario in common"))

		newer := w.keepRecord("c.jsonl.gz", "idle-fleet/3008.2+1.gb5efe1f9a9.zeromq.pass.jsonl.gz")
		stdout, _ = w.run(1, "compare", a, newer, "--tolerance", "5%")
		Expect(stdout).To(ContainSubstring("regression: master memory went from 506 MiB to 552 MiB (+9%)"))
		Expect(w.textOf("saltsim-compare/report.html")).To(ContainSubstring("<b>master memory</b>"))
		stdout, _ = w.run(0, "compare", a, newer)
		Expect(stdout).To(ContainSubstring("worse: master memory"))
	})

	It("merge a swarm's shards from folders and logs", func() {
		line := func(index int) string {
			var text strings.Builder
			Expect(shards.Write(&text, record.Shard{
				Swarm: record.Swarm{Master: "127.0.0.1:4506", Prefix: "sim-", Minions: 10, Shards: 2}, Index: index, Ended: true,
				Minions: 5, SignedIn: 5, SignIn: time.Second, Duration: time.Minute, Jobs: record.ShardJobs{Received: 7, Acknowledged: 7},
			})).To(Succeed())
			return text.String()
		}
		w.write("host-1/shard-1.json", line(1))
		w.run(3, "report", "host-1", "--out", "saltsim-out")
		w.run(0, "report", "host-1", w.write("pod.txt", "starting\n"+line(2)), "--out", "saltsim-out")
		Expect(w.result().Scenarios).To(ConsistOf(HaveField("Minions", 10)))
		Expect(w.textOf("saltsim-out/report.html")).To(ContainSubstring("14 of 14 returns were delivered"))
	})

	DescribeTable("overwrite nothing that is not saltsim's", func(theirs, message string, args ...string) {
		w.keepRecord("a.jsonl.gz", "api-fd-leak/3006.16.zeromq.pass.jsonl.gz")
		w.write("work/record.jsonl", `{"format": 1, "source": "{format: 1, name: a, nodes: {master: {}}}"}`)
		w.write(theirs, "mine")
		_, stderr := w.run(2, args...)
		Expect(stderr).To(ContainSubstring(message))
		Expect(w.textOf(theirs)).To(Equal("mine"))
	},
		Entry("with a marker's name", "work/.saltsim", "not a run of saltsim", "run", "--runtime", "process", "--minions", "1", "--out", "work"),
		Entry("with a folder of that name", "work/.saltsim/config", "not a run of saltsim", "report", "a.jsonl.gz", "--out", "work"),
		Entry("in a comparison", "work/report.html", "not a run of saltsim", "compare", "a.jsonl.gz", "a.jsonl.gz", "--out", "work"),
		Entry("beside a record", "work/summary.md", "summary.md is not from saltsim", "report", "work"),
		Entry("in a file that is no record", "notes.txt", "notes.txt: not a run record", "report", "notes.txt"),
		Entry("in a folder with no run", "notes/a.txt", "notes holds no run", "report", "notes"),
		Entry("under a tolerance that is a fraction", "notes.txt", "write 0.1% or 10%", "compare", "work", "work", "--tolerance", "0.1"),
	)

	It("never cost a run its records", func() {
		w.run(0, "report", w.keepRecord("a.jsonl.gz", "api-fd-leak/3006.16.zeromq.pass.jsonl.gz"), "--out", "ours")
		w.write("ours/runs/a/tcp/record.jsonl", "precious")
		_, stderr := w.run(2, "compare", "a.jsonl.gz", "a.jsonl.gz", "--out", "ours")
		Expect(stderr).To(ContainSubstring("holds the records of a run"))
		Expect(w.textOf("ours/runs/a/tcp/record.jsonl")).To(Equal("precious"))
	})
})
