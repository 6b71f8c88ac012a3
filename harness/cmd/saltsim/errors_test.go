package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("a run's errors", Ordered, ContinueOnFailure, func() {
	var w *workspace
	var terminal string
	outcomes := map[string]result.Scenario{}
	BeforeAll(func() {
		folder, err := filepath.Abs("testdata/errors")
		Expect(err).NotTo(HaveOccurred())
		w = newWorkspace()
		terminal, _ = w.run(1, "run", folder, "--runtime", "process", "--jobs", "4")
		for _, s := range w.result().Scenarios {
			outcomes[s.Name] = s
		}
	})
	inEveryReport := func(texts ...string) {
		GinkgoHelper()
		reports := map[string]string{"the terminal": terminal}
		for _, name := range []string{"junit.xml", "summary.md", "report.html"} {
			text, err := os.ReadFile(filepath.Join(w.dir, "saltsim-out", name))
			Expect(err).NotTo(HaveOccurred())
			reports[name] = string(text)
		}
		for name, report := range reports {
			for _, text := range texts {
				Expect(strings.Contains(report, text)).To(BeTrue(), "%s lacks %q", name, text)
			}
		}
	}

	DescribeTable("fail it where no check looks", func(step, why string) {
		Expect(outcomes["unexpected"].Checks).To(ContainElement(And(
			HaveField("Name", "no-errors"), HaveField("Verdict", result.Fail),
			WithTransform(func(c result.Check) string { return c.Message + "\n" + c.Evidence }, MatchRegexp("(?m)^step "+step+": .*"+why)),
		)))
	},
		func(step, _ string) string { return "in step " + step },
		Entry(nil, "streamed", `on minion: failed state culprit \(test.fail_without_changes in bad\): it is sideways`),
		Entry(nil, "static", "'test.pnig' is not available"),
		Entry(nil, "batched", "Jinja variable 'nosuch' is undefined"),
		Entry(nil, "async", "retcode 3: late"),
		Entry(nil, "api", "'test.pong' is not available"),
		Entry(nil, "api-runner", "No matching sls found for 'nosuch'"),
		Entry(nil, "http", "HTTP status 404"),
		Entry(nil, "call", "No matching sls found for 'nosuch'"),
		Entry(nil, "orch", "failed state deploy"),
		Entry(nil, "lenient", "failed state culprit"),
		Entry(nil, "script", "exit status 7: no luck"),
		Entry(nil, "nobody", "exit status 2"),
		Entry(nil, "beside", "'test.two' is not available"),
		Entry(nil, "other-state", "failed state culprit"),
		Entry(nil, "status-ok", "'test.three' is not available"),
	)

	It("are no answer and no state run", func() {
		Expect(outcomes["unexpected"].Checks).To(ContainElements(
			check("all-return:static", result.Fail, "is not available"),
			check("states:streamed", result.Fail, "on minion, failed state culprit"),
			check("states:batched", result.Fail, "no state ran: Rendering SLS"),
		))
		Expect(terminal).NotTo(ContainSubstring("test.one"))
		inEveryReport("culprit", "it is sideways")
	})

	It("pass where the scenario expects them, and a function gets the values of the YAML", func() {
		Expect(outcomes["expected"].Checks).To(HaveEach(HaveField("Verdict", result.Pass)))
	})

	It("do not include a return that Salt's retries deliver", func() {
		Expect(outcomes["retried"].Checks).To(ContainElement(check("returns-complete", result.Pass, "^3 returns came")))
	})

	It("include an engine that crashes, beside the options that a daemon warns of", func() {
		Expect(outcomes["complaints"].Checks).To(ContainElement(check("no-crash", result.Fail, "^master logged: .*brittle")))
		Expect(outcomes["complaints"].Warnings).To(ConsistOf(MatchRegexp("^master: .*ssh_port")))
		inEveryReport("no cheese", "have no effect")
	})
})

var _ = Describe("a folder of scenarios", func() {
	const one = "format: 1\nnodes: {master: {}}\nname: "

	It("is read at any depth, but for YAML that is no scenario", func() {
		w := newWorkspace()
		w.write("all/top.yaml", one+"top\nfiles: {salt/x.sls: {fixture: data/template.yaml}}\n")
		w.write("all/web/deep/inner.yml", one+"inner\n")
		w.write("all/data/template.yaml", "{% if x %}: [\n")
		w.write("all/data/values.yaml", "colour: red\n")
		Expect(os.Symlink("..", filepath.Join(w.dir, "all/web/loop"))).To(Succeed())
		stdout, _ := w.run(0, "validate", "all")
		Expect(strings.Fields(stdout)).To(Equal([]string{"all/top.yaml:", "valid", "all/web/deep/inner.yml:", "valid"}))

		w.write("all/web/typo.yaml", "format: 1\nname: typo\nnodes: [\n")
		_, stderr := w.run(2, "validate", "all")
		Expect(stderr).To(ContainSubstring("all/web/typo.yaml"))
	})

	It("may not set the harness's options in a node's files", func() {
		w := newWorkspace()
		_, stderr := w.run(2, "validate", w.write("s.yaml", "format: 1\nname: s\nnodes: {master: {files: {etc/master.d/x.conf: {yaml: {interface: 0.0.0.0}}}}}\n"))
		Expect(stderr).To(ContainSubstring(`etc/master.d/x.conf has the option "interface"`))
	})
})
