package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/reports/x/result"
)

const stagedPlan = `format: 1
name: staged
nodes: {master: {}, api: {}, fleet: {virtual: 4}}
steps:
  - name: work
    load:
      duration: 500ms
      stages: [{minions: 50%}, {scale: 2}, {minions: 1, ramp: true, scale: 0}]
      operations:
        - {name: ping, job: {fun: test.ping}, rate: 4/s}
        - {name: waited, job: {fun: test.ping, minions: 1, client: local}, rate: 2/s}
        - {name: slow, job: {fun: test.sleep, arg: [1], minions: 1}, rate: 6/s, max-in-flight: 1}
        - {name: event, minion: event, rate-per-minion: 2/s}
checks:
  - threshold: slow.dropped > 0
`

const frozenPlan = `format: 1
name: frozen
nodes: {master: {}, fleet: {virtual: 1}}
steps:
  - parallel:
      - {name: work, load: {duration: 4s, operations: [{name: event, minion: event, rate: 2/s, timeout: 1s}]}}
      - steps:
          - wait: {event: saltsim/load/*}
          - {idle: 1ms, faults: {pause: [master]}, faults-for: 10s}
checks: [{threshold: event.count>1000}]
`

const polledPlan = `format: 1
name: polled
nodes: {master: {config: {timeout: 1, gather_job_timeout: 1}}, fleet: {virtual: 2}}
steps:
  - load: {duration: 1ms, operations: [{name: waited, job: {fun: test.sleep, arg: [2]}}]}
  - load: {duration: 1ms, operations: [{name: left, job: {fun: test.sleep, arg: [2], async: true}}]}
  - {name: lacking, load: {duration: 1ms, operations: [{name: lacking, job: {fun: cmd.run, arg: [uname]}}]}}
`

const variedPlan = `format: 1
name: varied
params: {master: {drop_messages_signature_fail: true}}
nodes: {master: {config: $master}, fleet: {virtual: 2}}
steps:
  - load: {duration: 1ms, operations: [{name: ping, job: {fun: test.ping}, timeout: 4s}]}
checks: [{threshold: ping.count>0}]
`

func operation(name string, count int) OmegaMatcher {
	return And(HaveField("Name", name), HaveField("Count", count), HaveField("Failed", 0))
}

var _ = Describe("A load test", func() {
	It("offers each stage its load whatever the answers take, and exits as the thresholds say", func() {
		w := newWorkspace()
		stdout, _ := w.run(1, "load", w.write("plan.yaml", stagedPlan), "--runtime", "process", "--threshold", "ping.count>1000")
		Expect(stdout).To(MatchRegexp(`operation +count +failed +errors +dropped +p50 +p95 +p99 +max`))
		outcome := w.result().Scenarios[0]
		Expect(outcome.Minions).To(Equal(4))
		Expect(outcome.Checks).To(ContainElements(check("ping.count>1000", result.Fail, "succeeded"), check("slow.dropped>0", result.Pass, "dropped"),
			check("returns-complete", result.Pass, `of (\d+) returns, \d+ delivered$`)))
		stages := outcome.Load.Stages
		Expect(stages[0].Operations).To(ContainElements(operation("sign-in", 2), operation("ping", 4), operation("waited", 1), operation("event", 2)))
		Expect(stages[1].Operations).To(ContainElements(operation("sign-in", 2), operation("ping", 16), operation("waited", 2), operation("event", 8),
			And(HaveField("Name", "slow"), HaveField("P50", BeNumerically(">=", 1)),
				WithTransform(func(op result.LoadOperation) int { return op.Count + op.Dropped }, Equal(6)))))
		Expect(outcome.Load.Timeline[len(outcome.Load.Timeline)-1].Online).To(Equal(1))
		Expect(outcome.Load.Daemons).To(ConsistOf(HaveField("Node", "master"), HaveField("Node", "api")))

		text, err := os.ReadFile(filepath.Join(w.dir, "saltsim-out", outcome.Records[0], "record.jsonl"))
		Expect(err).NotTo(HaveOccurred())
		Expect(string(text)).NotTo(ContainSubstring("sim-0"), "the record lists no single minion, event or return")
	})

	It("steps up until a threshold breaks", func() {
		w := newWorkspace()
		w.run(0, "load", "sign-in-storm", "--runtime", "process", "--find-capacity", "fleet", "--minions", "50", "--step", "2", "--duration", "100ms",
			"--threshold", "sign-in.count<4", "--profile", "instant")
		outcome := w.result().Scenarios[0]
		Expect(outcome.Checks).To(ContainElement(check("capacity", result.Pass, "last good level is 2 minions; sign-in.count<4 broke at 4 minions")))
		Expect(outcome.Load.Stages).To(HaveExactElements(HaveField("Verdict", result.Pass), HaveField("Verdict", result.Fail)))
		Expect(outcome.Load.Capacity.Recovery).To(HaveField("Recovered", true))
	})

	It("says that a master has not recovered from the level that broke", func() {
		w := newWorkspace()
		w.run(1, "load", w.write("plan.yaml", frozenPlan), "--runtime", "process", "--find-capacity=rate", "--recovery-limit", "1ms")
		capacity := w.result().Scenarios[0].Load.Capacity
		Expect(capacity.Recovery).To(And(HaveField("Recovered", false), HaveField("Symptom", ContainSubstring("master"))))
	})

	It("asks late minions whether they still run a job, and counts what they cannot simulate", func() {
		w := newWorkspace()
		stdout, _ := w.run(1, "load", w.write("plan.yaml", polledPlan), "--runtime", "process")
		load := w.result().Scenarios[0].Load
		Expect(load.Stages).To(HaveExactElements(HaveField("Polled", BeNumerically(">=", 2)), HaveField("Polled", 0), HaveField("Step", "lacking")))
		Expect(load.Lacked).To(Equal(map[string]int{"cmd.run": 2}))
		Expect(stdout).To(MatchRegexp(`the commonest errors:\s+lacking, 2 times: .*'cmd.run' is not available`))
	})

	It("runs a plan for each value of a setting, and sets the runs side by side", func() {
		w := newWorkspace()
		stdout, _ := w.run(1, "load", w.write("plan.yaml", variedPlan), "--runtime", "process", "--vary", "master.require_minion_sign_messages=false,true")
		Expect(stdout).To(MatchRegexp(`Variant +Verdict.*ping p99.*\n.*messages=false +pass.*\n.*messages=true +fail`))
		Expect(os.ReadFile(filepath.Join(w.dir, "saltsim-out", w.result().Scenarios[1].Records[0], "record.jsonl"))).
			To(ContainSubstring("{drop_messages_signature_fail: true, require_minion_sign_messages: true}"))
		w.run(1, "report", "saltsim-out")
		Expect(w.result().Varied().Labels).To(HaveExactElements(HaveSuffix("messages=false"), HaveSuffix("messages=true")))
		Expect(os.ReadFile(filepath.Join(w.dir, "saltsim-out/report.html"))).To(MatchRegexp(`(?s)<h2>Variants</h2>.*aria-label="ping p99"><svg`))
	})

	It("reports what it has after Ctrl-C", func() {
		w := newWorkspace()
		session := w.start("load", "--runtime", "process", "--minions", "2", "--duration", "1h")
		Eventually(session.Err).Should(gbytes.Say(`of 1h0m0s, 2 of 2 minions online; ping [1-9]`))
		Eventually(session.Interrupt()).Should(gexec.Exit(3))
		outcome := w.result().Scenarios[0]
		Expect(outcome.Load.Returns.Delivered).To(BeNumerically(">=", 2))
		Expect(outcome.Checks).To(ContainElement(check("returns-complete", result.Inconclusive, "cut short")))
		Expect(filepath.Join(w.dir, "saltsim-out", "report.html")).To(BeARegularFile())
		Eventually(w.processes).Should(BeEmpty())
	})

	DescribeTable("refuses before it starts anything", func(args, message string) {
		w := newWorkspace()
		_, stderr := w.run(2, append([]string{"load"}, strings.Fields(args)...)...)
		Expect(stderr).To(ContainSubstring(message))
		Expect(filepath.Join(w.dir, "saltsim-out")).NotTo(BeADirectory())
	},
		Entry(nil, "stedy", `"steady"`),
		Entry(nil, "--threshold pong.p99<2s", `"ping"`),
		Entry(nil, "--vary master.worker_threads=3", "two or more values"),
		Entry(nil, "--vary mastr.worker_threads=3,5", `"master"`),
		Entry(nil, "--vary minion.auth_timeot=5,60", `"auth_timeout"`),
		Entry(nil, "--vary minion.auth_timeout=5,soon", "with minion.auth_timeout=soon"),
		Entry(nil, "--vary minions.x=1,2", "is a mapping"),
		Entry(nil, "--master 127.0.0.1:0 --vary master.worker_threads=3,5", "options of a running master"),
		Entry(nil, "--recovery-limit 1m", "goes with --find-capacity"),
		Entry(nil, "--pid 1", "--pid goes with --master"),
		Entry(nil, "--master= --target go", "--master takes HOST:PORT"),
		Entry(nil, "--master 127.0.0.1:0 --find-capacity", "needs --minions"),
		Entry(nil, "--master 127.0.0.1:0 --api http://ops:secret@127.0.0.1:0", "takes no user, password or query"),
		Entry(nil, "--master 127.0.0.1:0 --run-id web*", "letters and digits"),
	)
})
