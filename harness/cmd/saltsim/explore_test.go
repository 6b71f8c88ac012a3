package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/harness/internal/explore"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("saltsim explore", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	report := func() (r explore.Report) {
		text, err := os.ReadFile(filepath.Join(w.dir, "saltsim-out", "explore.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(text, &r)).To(Succeed())
		return r
	}

	It("catches a seeded defect, writes a scenario that shows it, and passes over it once it is known", func() {
		// This seed's first schedule has requests to the salt-api of a master of masters. A new kind may call for another.
		args := []string{"explore", "--seed", "244", "--schedules", "1", "--defect", "api-fd-leak"}
		Eventually(w.start(args...)).WithTimeout(10 * time.Minute).Should(gexec.Exit(1))
		Expect(report().Findings).To(HaveExactElements(And(HaveField("Signature", "requests-leak-nothing"), HaveField("Steps", BeNumerically("<=", 6)))))
		Expect(os.Rename(filepath.Join(w.dir, "saltsim-out", report().Findings[0].Scenario), filepath.Join(w.dir, "found.yaml"))).To(Succeed())
		w.run(1, "run", "found.yaml", "--runtime", "process", "--defect", "api-fd-leak")
		w.run(0, append(args, "--known", w.write("known.yaml", "{format: 1, known: [{signature: 'requests-*'}]}"))...)
		Expect(report().Known).To(HaveKeyWithValue("requests-leak-nothing", 1))
	})

	It("is inconclusive if no site comes up", func() {
		w.run(3, "explore", "--schedules", "2", "--target", w.salt("broken", "exit 1"))
		Expect(report()).To(And(HaveField("Schedules", 2), HaveField("Inconclusive", 2)))
	})

	It("has a check for tracebacks, and a healing that stops the run, which any scenario can use", func() {
		const logs = `[ "$1" = -c ] && printf '%s\n' 'Traceback (most recent call last):' '  File "/x/salt/minion.py", line 1, in send' ` +
			`'  File "/x/asyncio/tasks.py", line 2, in wait' 'salt.exceptions.SaltClientError: no' >&2`
		w.write("s.yaml", `
format: 1
name: s
nodes: {master: {}}
steps: [{shell: echo 1, until: 2, repeat: 1, or-stop: true}, {name: later, shell: echo 1}]
checks: [{no-tracebacks: {}}, {result: {step: later, equals: 1}}]`)
		w.run(1, "run", "s.yaml", "--target", w.salt("noisy", logs))
		Expect(w.result().Scenarios[0].Checks).To(ContainElements(
			check("no-tracebacks", result.Fail, "master SaltClientError in minion.send"), check("result:later", result.Inconclusive, "ran no command")))
	})
})
