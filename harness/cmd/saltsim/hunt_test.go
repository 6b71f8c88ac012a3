package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// mood fails on a Salt whose tools were started with MOOD=bad.
const mood = `
format: 1
name: mood
nodes: {master: {}, minion: {}}
steps: [{name: ask, salt: {tgt: minion, fun: cmd.run, arg: ['echo ${MOOD:-good}'], kwarg: {python_shell: true}}}]
checks: [{name: is-good, result: {step: ask, equals: {minion: good}}}]
`

const badMood = "export MOOD=bad"

var _ = Describe("Hunting a bug", func() {
	var w *workspace
	BeforeEach(func() {
		w = newWorkspace()
		w.write("my mood.yaml", mood)
	})

	It("sets targets side by side, counts the hits, and gives a command that repeats each", func() {
		stdout, _ := w.run(1, "run", "my mood.yaml", "--runtime", "process", "--jobs", "4", "--repeat", "2",
			"--target", "go", "--target", w.salt("next", badMood))
		Expect(stdout).To(MatchRegexp(`(?m)^VERSION +3007\.8 .* 3007\.8 .*\nmood +0 of 2 attempts failed +2 of 2 attempts failed$`))
		Expect(stdout).To(MatchRegexp(`From go to .*/next: breaks mood\.`))
		rows := w.result().Scenarios
		Expect(rows).To(HaveExactElements(
			HaveField("Variant", "on go, attempt 1"), HaveField("Variant", "on go, attempt 2"),
			HaveField("Variant", "on next, attempt 1"), HaveField("Variant", "on next, attempt 2"),
		))
		Expect(rows[3].Command).To(Equal("saltsim run './my mood.yaml' --target next --runtime process"))
		Expect(filepath.Join(w.dir, "saltsim-out", rows[3].Records[0], "record.jsonl")).To(BeARegularFile())
	})

	It("counts the attempts in which a bug shows", func() {
		slow()
		firstOnly := `case $0 in *-minion) mkdir '` + w.dir + `/first' 2>/dev/null && ` + badMood + `;; esac`
		stdout, _ := w.run(0, "repro", "my mood.yaml", "--repeat", "3", "--jobs", "3", "--unconfined", "--target", w.salt("flaky", firstOnly))
		Expect(stdout).To(ContainSubstring("The bug showed in 1 of 3 attempts. is-good: "))
	})

	It("keeps a site up, with commands that work as printed", func() {
		slow()
		session := w.start("repro", "my mood.yaml", "--keep", "--runtime", "process")
		Eventually(session).Should(gbytes.Say(`salt-call .*test.ping\n`))
		_, rest, _ := strings.Cut(string(session.Out.Contents()), "From another terminal:\n")
		command, _, _ := strings.Cut(rest, "\n")
		Expect(w.startCommand("sh", "-c", command).Wait()).To(And(gexec.Exit(0), gbytes.Say(`minion:\s+True`)))
		Eventually(session.Interrupt()).Should(gexec.Exit(1))
		Expect(session).To(gbytes.Say("The bug did not show"))
		Expect(w.processes()).To(BeEmpty())
	})

	Describe("with --bisect", func() {
		DescribeTable("never blames a commit for what is no verdict", func(code int, args ...string) {
			w.salt("broken", "exit 1")
			w.run(code, append([]string{"repro"}, append(args, "--bisect")...)...)
		},
			Entry("a Salt that did not build", 125, "my mood.yaml", "--target", "missing"),
			Entry("a Salt that does not start", 125, "my mood.yaml", "--target", "broken"),
			Entry("a mistyped scenario", 128, "my mod.yaml"),
			Entry("a mistyped flag", 128, "my mood.yaml", "--targt", "broken"),
			Entry("a wrong value", 128, "my mood.yaml", "--repeat", "0"),
			Entry("no scenario", 128),
		)

		DescribeTable("leads git to the commit", func(command, kind, before, after string) {
			slow()
			shell := func(script string) string {
				session := w.startCommand("sh", "-ec", script, program()).Wait()
				ExpectWithOffset(1, session).To(gexec.Exit(0))
				return string(session.Out.Contents())
			}
			shell("git init -q")
			for _, commit := range [][2]string{{"one", before}, {"two", "exit 1"}, {"three", before}, {"four", after}, {"five", after}} {
				w.salt("bin", commit[1]+" # "+commit[0])
				shell("git add bin && git -c user.name=spec -c user.email=spec@localhost commit -qm " + commit[0])
			}
			Expect(shell(`git bisect start HEAD HEAD~4 && git checkout -q refs/bisect/bad~3 &&
				git bisect run "$0" ` + command + ` 'my mood.yaml' --target bin --bisect=` + kind + ` >&2 &&
				git log -1 --format=found:%s refs/bisect/bad && git bisect log`)).To(MatchRegexp(`(?s)found:four\n.*# skip: \S+ two`))
		},
			Entry("that brought a bug", "run", "regression", ":", badMood),
			Entry("that fixed one", "repro", "fix", badMood, ":"),
		)
	})

	Describe("with new", func() {
		It("gets a valid scenario, and its schema", func() {
			w.run(0, "new", "mine/3006.10")
			schema, _ := w.run(0, "schema")
			Expect(os.ReadFile(filepath.Join(w.dir, "mine/scenario.schema.json"))).To(BeEquivalentTo(schema))
			Expect(w.start("list", "mine").Wait()).To(And(gexec.Exit(0), gbytes.Say(`\n3006\.10 `)))
		})

		It("gets a scenario that passes", func() {
			slow()
			w.run(0, "new", "mine")
			w.run(0, "run", "mine.yaml", "--runtime", "process")
		})

		It("loses no file", func() {
			w.write("a.yaml", "precious")
			w.write("scenario.schema.json", "precious")
			_, stderr := w.run(2, "new", "a")
			Expect(stderr).To(ContainSubstring("a.yaml exists already"))
			w.run(0, "new", "b.yml")
			for _, name := range []string{"a.yaml", "scenario.schema.json"} {
				Expect(os.ReadFile(filepath.Join(w.dir, name))).To(BeEquivalentTo("precious"))
			}
		})
	})
})
