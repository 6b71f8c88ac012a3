package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("a user's trees", func() {
	It("are served byte for byte with their modes, from the first root that has a path", func() {
		w := newWorkspace()
		Expect(os.Chmod(filepath.Join(w.dir, w.write("one/run.sh", "at=@ROOT@\r\n\xff")), 0o750)).To(Succeed())
		Expect(os.Mkdir(filepath.Join(w.dir, "one/empty"), 0o755)).To(Succeed())
		w.write("two/run.sh", "hidden")
		w.write("two/other.txt", "second")
		w.run(0, "run", "--states", "one", "--states", "two", "--runtime", "process", w.write("s.yaml", `
format: 1
name: s
nodes: {master: {}}
steps: [{name: served, shell: 'cd srv/salt; test -d empty && echo $(stat -c %a run.sh) $(cat other.txt) $(od -An -tx1 run.sh)'}]
checks: [{result: {step: served, equals: 750 second 61 74 3d 40 52 4f 4f 54 40 0d 0a ff}}]
`))
	})

	It("are refused if a path is a file in one root and a folder in another", func() {
		w := newWorkspace()
		w.write("one/app", "")
		w.write("two/app/init.sls", "")
		_, stderr := w.run(2, "run", "peer-publish", "--states", "one", "--states", "two")
		Expect(stderr).To(ContainSubstring("two/app is a file in one root and a folder in another"))
	})

	It("are not left out in silence by virtual minions", func() {
		w := newWorkspace()
		w.write("salt/top.sls", "base: {'*': [fine, scripted]}")
		w.write("salt/fine.sls", "x: test.nop")
		w.write("salt/scripted.sls", "#!py\ndef run():\n    return {}\n")
		stdout, _ := w.run(3, "run", "--states", "salt", "--runtime", "process", w.write("s.yaml", `
format: 1
name: s
nodes: {master: {}, fleet: {virtual: 2}}
steps: [{name: apply, salt: {tgt: '*', fun: state.apply}}]
checks: [{states: {step: apply}}]
`))
		Expect(stdout).To(MatchRegexp(`warning fleet: .*leave out.*scripted`))
		Expect(w.result().Scenarios[0].Checks).To(ContainElement(check("states:apply", result.Inconclusive, "only part of the states")))
	})
})

var _ = Describe("errors under load", func() {
	It("fail the run with their text, for jobs and for the minions' own operations, and show in a comparison", func() {
		w := newWorkspace()
		plan := w.write("plan.yaml", `
format: 1
name: p
nodes: {master: {}, api: {}, fleet: {virtual: 3}}
steps:
  - load:
      duration: 1s
      operations:
        - {name: job, job: {fun: state.apply, arg: [{__kwarg__: true, concurrent: true}]}}
        - {name: waiting, job: {fun: state.apply, arg: [{__kwarg__: true, concurrent: true}], client: local}}
        - {name: async, job: {fun: state.apply, arg: [{__kwarg__: true, concurrent: true}], client: local_async}}
        - {name: own, minion: highstate}
        - {name: pillar, minion: pillar}
checks: [{threshold: waiting.errors==0}, {threshold: async.errors==0}, {threshold: own.errors==0}, {threshold: pillar.errors==0}]
`)
		w.write("salt/top.sls", "base: {'*': [app]}")
		w.write("salt/app.sls", "x: test.nop")
		w.write("pillar/top.sls", "base: {'*': [app]}")
		w.write("pillar/app.sls", "{}")
		w.run(0, "load", plan, "--states", "salt", "--pillar", "pillar", "--runtime", "process", "--out", "before")
		w.write("pillar/app.sls", "x: {{ nosuch.variable }}")
		w.run(1, "load", plan, "--states", "salt", "--pillar", "pillar", "--runtime", "process")
		Expect(w.result().Scenarios[0].Checks).To(ContainElements(
			check("operations-ran", result.Fail, `^job: 3 of 3 returned an error \(retcode 5: `),
			check("waiting.errors==0", result.Fail, `^3 of 3 returned an error \(retcode`),
			check("async.errors==0", result.Fail, `^3 of 3 returned an error \(retcode`),
			check("own.errors==0", result.Fail, `^1 of 1 returned an error \(retcode`),
			check("pillar.errors==0", result.Fail, `^1 of 1 returned an error \(retcode`),
		))
		stdout, _ := w.run(1, "compare", "before", "saltsim-out")
		Expect(stdout).To(ContainSubstring("job errors went from 0% to 100%"))
	})
})
