package main

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("the scenario language", func() {
	It("plays every kind of node, step and fault, and fails each check on what it is for", func() {
		folder, err := filepath.Abs("testdata/language")
		Expect(err).NotTo(HaveOccurred())
		w := newWorkspace()
		w.run(1, "run", folder, "--runtime", "process", "--jobs", "4")

		passed := func(name string) OmegaMatcher { return And(HaveField("Name", name), HaveField("Verdict", result.Pass)) }
		Expect(w.result().Scenarios).To(ConsistOf(passed("commands"), passed("faults"), passed("topology"), HaveField("Checks", ContainElements(
			check("no-growth:litter", result.Fail, `^master gained 1 files per command \(\d+, \d+, \d+ over 4 commands\)`),
			check("no-residue:orphan", result.Fail, `^minion had 0 zombies before step orphan and 1 after`),
			check("finishes:hang", result.Fail, "^`sleep 600` had not ended after 4s"),
			check("progress:never", result.Fail, `after 2 runs still gave 0, which does not match 1`),
			check("progress:partly", result.Fail, `"Minion did not return.* at sim-00001`),
			check("result:never", result.Fail, `gave 0, not at least 1`),
			check("events:orphan", result.Fail, `^master had 1 event .* should have had at most 0`),
			check("returns:unheard", result.Fail, `^1 of 1 returns never reached the event bus`),
			check("log-lacks:master", result.Fail, `logged "out of cheese" on 1 line`),
			check("returns-complete", result.Pass, `^2 returns came, each exactly once; \d+ missing with an excuse`),
		))))
		Expect(w.processes()).To(BeEmpty())
	})
})
