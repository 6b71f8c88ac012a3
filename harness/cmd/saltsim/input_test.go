package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("Input", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	DescribeTable("that is wrong exits 2 and names the cause", func(cause string, args ...string) {
		_, stderr := w.run(2, args...)
		Expect(stderr).To(ContainSubstring(cause))
		Expect(filepath.Join(w.dir, "saltsim-out")).NotTo(BeADirectory())
	},
		Entry(nil, `did you mean "peer-publish"?`, "run", "peer-pubish"),
		Entry(nil, `did you mean "core"?`, "run", "@cor"),
		Entry(nil, `did you mean "api-fd-leak"?`, "run", "--defect", "api-fd-lek"),
		Entry(nil, `did you mean "workers"?`, "run", "peer-publish", "--set", "worker=3"),
		Entry(nil, `parameter workers takes a whole number, not "many"`, "run", "peer-publish", "--set", "workers=many"),
		Entry(nil, "--minions must be between", "run", "--minions", "0"),
		Entry(nil, "executable salt-master", "run", "--target", "nowhere"),
		Entry(nil, "only into the go target", "run", "--target", "nowhere", "--defect", "peer-publish"),
		Entry(nil, "no such file", "validate", "missing.yaml"),
		Entry(nil, "--master takes HOST:PORT", "swarm", "--minions", "3"),
		Entry(nil, "--shard takes I/N", "swarm", "--master", "127.0.0.1:1", "--minions", "3", "--shard", "0/2"),
		Entry(nil, "--shard takes I/N", "run", "--shard", "3/2"),
		Entry(nil, "--jobs must be between 1 and 64", "prove", "--jobs", "0"),
		Entry(nil, "--repeat must be between 1 and 1000", "run", "--repeat", "-1"),
		Entry(nil, "given twice", "run", "--target", "go", "--target", "go"),
		Entry(nil, "repro takes one --target", "repro", "40245", "--target", "go", "--target", "."),
		Entry(nil, "neither --repeat", "repro", "40245", "--keep", "--repeat", "2"),
		Entry(nil, "no built-in scenario replays Salt issue 1", "repro", "1"),
		Entry(nil, "or image:REF", "run", "--target", "image:"),
		Entry(nil, "needs the docker runtime", "run", "--target", "image:salt", "--runtime", "process"),
		Entry(nil, "the state tree: stat nowhere", "run", "--states", "nowhere"),
		Entry(nil, "the pillar tree: /dev/null is not a folder", "run", "--pillar", "/dev/null"),
		Entry(nil, "may hold only letters", "new", "my bug"),
		Entry(nil, "unknown flag: --fast", "run", "--fast"),
	)

	It("gives every problem of every file at once", func() {
		w.write("mine/a.yaml", "format: 1\nname: a\nnodes: {master: {}}\nstep: []\n")
		w.write("mine/b.yaml", "format: 1\nname: b\nnodes: {master: {}}\nfiles: {salt/x: {fixture: gone.txt}}\n")
		_, stderr := w.run(2, "validate", "mine")
		Expect(stderr).To(ContainSubstring(`mine/a.yaml:4: unknown key "step"; did you mean "steps"?`))
		Expect(stderr).To(ContainSubstring(`mine/b.yaml:4: salt/x: fixture "gone.txt"`))
	})

	It("says what fleet would fit under a low open-file limit", func() {
		session := w.startCommand("sh", "-c", `ulimit -n 1024 && exec "$0" run --runtime process`, program())
		Eventually(session).Should(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say("2000 minions need about 4256 open files, but the hard limit is 1024; raise it or pass --minions 384"))
	})

	It("leaves alone a folder that is not a run", func() {
		w.write("work/result.json", "precious")
		_, stderr := w.run(2, "run", "--runtime", "process", "--out", "work")
		Expect(stderr).To(ContainSubstring("not a run of saltsim"))
		Expect(os.ReadFile(filepath.Join(w.dir, "work/result.json"))).To(BeEquivalentTo("precious"))
	})

	It("refuses a tree that links to itself", func() {
		w.write("states/web/init.sls", "")
		Expect(os.Symlink("..", filepath.Join(w.dir, "states/web/up"))).To(Succeed())
		_, stderr := w.run(2, "run", "--states", "states")
		Expect(stderr).To(ContainSubstring("states/web/up links to a folder that holds it"))
	})

	It("finds the built-in scenarios valid, and lists them with their defects", func() {
		w.run(0, "validate")
		stdout, _ := w.run(0, "list", "@core", "--json")
		var list []struct {
			Name    string
			Issue   int
			Defects []string
		}
		Expect(json.Unmarshal([]byte(stdout), &list)).To(Succeed())
		Expect(list).To(HaveLen(5))
		for _, item := range list {
			Expect(item.Defects).To(ContainElement(item.Name))
			Expect(item.Issue).To(BeNumerically(">", 0))
		}
	})
})
