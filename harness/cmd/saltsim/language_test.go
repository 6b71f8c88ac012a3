package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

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

var _ = Describe("a host", func() {
	scenario := func(name string) string {
		path, err := filepath.Abs("testdata/hosts/" + name + ".yaml")
		Expect(err).NotTo(HaveOccurred())
		return path
	}

	DescribeTable("has accounts and a disk of its own", func(runtime string) {
		if runtime == "docker" {
			needDocker()
		} else if os.Geteuid() != 0 {
			Skip("accounts need root")
		}
		w := newWorkspace()
		if runtime == "process" {
			w.run(3, "run", scenario("accounts"), "--runtime", runtime)
			Expect(w.result().Scenarios[0].Checks).To(ContainElement(check("site-came-up", result.Inconclusive, "set TMPDIR")))
			Expect(os.Chmod(w.temp, 0o711)).To(Succeed())
		}
		w.run(0, "run", scenario("accounts"), "--runtime", runtime)
		Expect(user.Lookup("guest")).Error().To(HaveOccurred())
	}, Entry(nil, "process"), Entry(nil, "docker"))

	It("has a clock that jumps, unless it runs saltgo", func() {
		w := newWorkspace()
		w.run(0, "run", scenario("clock"), "--target", w.salt("wrapped", ""))
		stdout, _ := w.run(3, "run", scenario("clock"), "--runtime", "process")
		Expect(stdout).To(ContainSubstring("SKIP clock: saltgo asks the kernel for the time"))
	})
})

var _ = Describe("the history", func() {
	It("ends with the bugs that a Salt has, and what mends them", func() {
		w := newWorkspace()
		listing, _ := w.run(0, "list", "@history")
		rows, _, _ := strings.Cut(listing, "\nDEFECT")
		names := strings.Split(strings.TrimSpace(rows), "\n")[1:]
		place := slices.IndexFunc(names, func(row string) bool { return strings.HasPrefix(row, "api-runner-timeout-as-text ") })
		shard := fmt.Sprint(place+1, "/", len(names))

		stdout, _ := w.run(0, "run", "@history", "--shard", shard, "--runtime", "process")
		Expect(stdout).To(HaveSuffix("saltgo has none of the 1 known bug that this run could decide.\n"))

		// This Salt's API refuses the request.
		broken := w.salt("broken", `case $0 in *salt-api) sed -i /'^ *- runner$'/d etc/master;; esac`)
		stdout, _ = w.run(1, "run", "@history", "--shard", shard, "--target", broken)
		Expect(stdout).To(MatchRegexp(`has 1 of the 1 known bug that this run could decide:\n  68653 api-runner-timeout-as-text: .*\n +Mended in 3006.26.*\n$`))
	})

	It("clears no Salt by a scenario that has never failed", func() {
		stdout, _ := newWorkspace().run(3, "repro", "second-sigterm-breaks-shutdown", "--target", "go", "--runtime", "process")
		Expect(stdout).To(And(ContainSubstring("cannot clear yours"), Not(ContainSubstring("did not show"))))
	})
})
