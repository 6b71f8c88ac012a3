package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

// Every value of these sites' pillars has this in it, but for a number.
var leakedValue = regexp.MustCompile(`.{0,40}(Zq7|\b48213\b).{0,40}`)

const pillarSite = `
format: 1
name: mine
# plain is PlainZq7
params: {pw: DefaultZq7, cache: true}
nodes:
  master:
    config: {log_level: debug, minion_data_cache: $cache, ext_pillar: [{cmd_yaml: "echo 'ext: ExtZq7'"}]}
  web-1: {role: minion}
  fleet: {virtual: 2}
files:
  pillar/top.sls: {yaml: {base: {'*': [app, more]}}}
  pillar/more.sls: {yaml: {pw: $pw}}
  pillar/app.sls:
    text: |
      plain: PlainZq7
      own: Z{{ 'q7' }}{{ grains.id }}
      dice: Z{{ 'q7' }}x{{ range(100000) | random }}
      pin: 48213
      words: [web-1, sim, test.ping, job, ret, result, 'true', apply]
  salt/app.sls:
    text: |
      {% for key in ['plain', 'own', 'dice', 'pin', 'ext', 'pw', 'given'] %}
      say-{{ key }}-{{ pillar.get(key) }}: {test.succeed_without_changes: [{comment: 'disk is sideways: {{ pillar.get(key) }}'}]}
      {% endfor %}
steps:
  - {name: ping, salt: {tgt: '*', fun: test.ping}}
  - {name: pin, salt-call: {node: web-1, fun: test.arg_clean, arg: [48213]}}
  - {name: plain, salt-call: {node: web-1, fun: test.echo, arg: [PlainZq7]}}
  - {name: apply, repeat: 2, salt: {tgt: '*', fun: state.apply, arg: [app]}}
`

const pillarChecks = `
checks:
  - {name: all, all-return: {step: ping, value: true}}
  - {name: matches, result: {step: plain, matches: 'P*7'}}
  - {name: avoids, result: {step: plain, avoids: 'P*7'}}
  - {name: no-mask, result: {step: plain, avoids: '*]'}}
  - {name: number, result: {step: pin, matches: {args: [48000]}}}
`

// leaks lists the pillar values in all files below saltsim-out, and in what was printed.
func (w *workspace) leaks(printed ...string) []string {
	leaks := leakedValue.FindAllString(strings.Join(printed, "\n"), 3)
	Expect(filepath.WalkDir(filepath.Join(w.dir, "saltsim-out"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		for _, leak := range leakedValue.FindAllString(string(text), 3) {
			leaks = append(leaks, filepath.Base(path)+": "+leak)
		}
		return err
	})).To(Succeed())
	return leaks
}

var _ = Describe("Pillar", func() {
	const recordFile = "saltsim-out/runs/mine/zeromq/record.jsonl"
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	realVerdicts := func() {
		GinkgoHelper()
		Expect(w.result().Scenarios[0].Checks).To(ContainElements(
			check("all", result.Pass, ""), check("matches", result.Pass, ""), check("avoids", result.Fail, ""),
			check("no-mask", result.Pass, ""), check("number", result.Fail, ""),
		))
	}

	DescribeTable("is in no output, and changes no verdict", func(moreSteps, cache, mask string) {
		file := w.write("mine.yaml", pillarSite+moreSteps+pillarChecks)
		stdout, stderr := w.run(1, "run", "--runtime", "process", file, "--set", "pw=SetZq7", "--set", "cache="+cache)
		Expect(w.leaks(stdout, stderr)).To(BeEmpty())
		Expect(w.textOf(recordFile)).To(ContainSubstring("disk is sideways: " + mask))
		realVerdicts()

		first := w.textOf("saltsim-out/result.json")
		Expect(w.leaks(w.run(1, "report", "saltsim-out"))).To(BeEmpty())
		Expect(w.textOf("saltsim-out/result.json")).To(Equal(first))

		By("changing a check that needs a hidden value")
		w.write(recordFile, strings.Replace(w.textOf(recordFile), `avoids: 'P*7'`, `avoids: 'Pl*7'`, 1))
		w.run(1, "report", "saltsim-out")
		Expect(w.result().Scenarios[0].Checks).To(ContainElements(check("avoids", result.Inconclusive, "has changed"), check("matches", result.Pass, "")))
	},
		Entry("when a step writes it after it was used", `
  - {salt: {tgt: web-1, fun: test.echo, arg: [LaterZq7]}}
  - write: {pillar/more.sls: {text: "pw: LaterZq7"}}
  - {salt-call: {node: web-1, fun: state.apply, arg: [app]}}`, "true", "[pillar "),
		Entry("as an argument", `
  - {salt: {tgt: '*', fun: state.apply, arg: [app, 'pillar={"given": "GivenZq7"}']}}`, "true", "[pillar "),
		Entry("when it fails to render", `
  - write: {pillar/more.sls: {text: "pw: Z{{ 'q7' }}broken\n  a: b: [LaterZq7"}}
  - {salt-call: {node: web-1, fun: state.apply, arg: [app]}}`, "true", "[pillar "),
		Entry("with no minion data cache", "", "false", "[withheld "),
	)

	DescribeTable("is in no output of a run that is ended by", func(signal syscall.Signal) {
		file := w.write("mine.yaml", pillarSite+"  - {name: nap, idle: 1h}\n  - shell: 'echo pw: NeverZq7 > srv/pillar/more.sls'"+pillarChecks)
		session := w.start("run", "--runtime", "process", file, "--set", "pw=SetZq7")
		Eventually(w.textOf).WithArguments(recordFile).Should(ContainSubstring(`"name":"nap"`))
		Expect(w.leaks()).To(BeEmpty())
		session.Signal(signal).Wait()
		Eventually(w.processes).Should(BeEmpty())
		Expect(w.leaks(w.run(1, "report", "saltsim-out"))).To(BeEmpty())
		realVerdicts()
	},
		Entry("Ctrl-C", syscall.SIGINT),
		Entry("kill -9", syscall.SIGKILL),
	)

	It("is not in the reason for an error, which is still given", func() {
		stdout, stderr := w.run(1, "run", "--runtime", "process", w.write("mine.yaml", strings.Replace(pillarSite, "test.succeed_", "test.fail_", 1)))
		Expect(w.leaks(stdout, stderr)).To(BeEmpty())
		Expect(stdout).To(MatchRegexp(`(?s)fail no-errors: .*say-plain-\[pillar \d+\].*disk is sideways: \[pillar `))
	})

	It("is shown where a check names it", func() {
		stdout, _ := w.run(1, "run", "--runtime", "process", w.write("mine.yaml", pillarSite+"checks: [{result: {step: plain, avoids: '*PlainZq7*'}}]"))
		Expect(strings.Count(stdout, "PlainZq7")).To(BeNumerically(">=", 2), "in the result as well as in the pattern")
		Expect(stdout + w.textOf(recordFile)).NotTo(ContainSubstring("ExtZq7"))
	})

	It("is kept out of the reports of a record that has the real values", func() {
		w.write("old/record.jsonl", `{"format":1,"scenario":"a","source":"{format: 1, name: a, nodes: {master: {}}, `+
			`files: {pillar/a.sls: {text: 'pw: OldZq7'}}, steps: [{name: s, shell: x}], checks: [{name: c, result: {step: s, avoids: 'O*7'}}]}"}
{"at":1,"start":{"node":"master"}}
{"at":2,"sample":{"node":"master","purpose":"baseline"}}
{"at":3,"step":{"name":"s"}}
{"at":4,"operation":{"step":"s","command":"x","result":"OldZq7"}}
{"at":5,"step":{"name":"s","end":true}}
{"at":6,"end":{}}
`)
		w.write("old/master.log", "[ERROR   ] bad OldZq7\n")
		Expect(w.leaks(w.run(1, "report", "old", "--out", "saltsim-out"))).To(BeEmpty())
		Expect(w.result().Scenarios[0].Checks).To(ContainElement(check("c", result.Fail, "withheld .*, which matches")))
	})
})
