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
			"--threshold", "sign-in.count<4")
		outcome := w.result().Scenarios[0]
		Expect(outcome.Checks).To(ContainElement(check("capacity", result.Pass, "last good level is 2 minions; sign-in.count<4 broke at 4 minions")))
		Expect(outcome.Load.Stages).To(HaveExactElements(HaveField("Verdict", result.Pass), HaveField("Verdict", result.Fail)))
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
		Entry(nil, "--pid 1", "--pid goes with --master"),
		Entry(nil, "--master= --target go", "--master takes HOST:PORT"),
		Entry(nil, "--master 127.0.0.1:0 --find-capacity", "needs --minions"),
		Entry(nil, "--master 127.0.0.1:0 --api http://ops:secret@127.0.0.1:0", "takes no user, password or query"),
		Entry(nil, "--master 127.0.0.1:0 --run-id web*", "letters and digits"),
	)
})
