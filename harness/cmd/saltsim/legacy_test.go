package main

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("On a Salt with the outside of 0.15", Label("libzmq"), func() {
	var w *workspace

	BeforeEach(func() {
		if exec.Command("/usr/bin/python3", "-c", "import zmq, msgpack").Run() != nil {
			Skip("python3 lacks zmq or msgpack (Debian: python3-zmq, python3-msgpack)")
		}
		w = newWorkspace()
		script, err := filepath.Abs("testdata/legacy/old_salt.py")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Mkdir(filepath.Join(w.dir, "old"), 0o755)).To(Succeed())
		for _, tool := range []string{"salt", "salt-master", "salt-minion", "salt-call", "salt-run"} {
			Expect(os.Symlink(script, filepath.Join(w.dir, "old", tool))).To(Succeed())
		}
	})

	run := func(code int, args ...string) []result.Check {
		GinkgoHelper()
		w.run(code, append([]string{"run", "--target", "old", "--runtime", "process"}, args...)...)
		Expect(w.processes()).To(BeEmpty())
		return w.result().Scenarios[0].Checks
	}

	It("peer-publish runs unchanged, with real minions for its fleet", func() {
		Expect(run(0, "peer-publish", "--minions", "2")).To(ContainElements(
			check("site-came-up", result.Pass, `4 of 4 real minions signed in; 2 stand in for virtual ones`),
			check("direct-reaches-all", result.Pass, `all 4 minions`),
			check("peer-sees-all", result.Pass, `what step direct gave`),
			check("cache-holds-all-concurrent", result.Pass, `each of 2 commands`),
			check("returns-complete", result.Skip, `no return was due`),
		))
	})

	It("a step that only virtual minions can play is refused", func() {
		file := w.write("flood.yaml", `
format: 1
name: flood
nodes: {master: {}, fleet: {virtual: 5}}
steps: [{name: burst, flood: {returns: 10, size: 100}}]
checks: [progress: {step: burst}]
`)
		Expect(run(3, file)).To(ConsistOf(check("site-came-up", result.Inconclusive, `step burst needs virtual minions, which Salt 0.15.0 cannot serve`)))
	})

	It("TCP is refused, since the release would use ZeroMQ and say nothing", func() {
		Expect(run(3, "peer-publish", "--transport", "tcp")).To(ConsistOf(check("site-came-up", result.Inconclusive, `Salt 0.15.0 has no tcp transport`)))
	})
})
