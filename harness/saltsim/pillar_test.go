package saltsim_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/format"

	"github.com/saltsim/saltsim/harness/saltsim"
)

var _ = Describe("A site's pillar", func() {
	It("is in no message and no file, and Decode gives it", func(ctx SpecContext) {
		out := GinkgoT().TempDir()
		site, err := saltsim.Start(ctx, `
nodes: {master: {}, minion: {}}
files:
  pillar/top.sls: {yaml: {base: {'*': [a]}}}
  pillar/a.sls: {text: "pw: Z{{ 'q7' }}made"}`, saltsim.Options{Out: out})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(site.Close)
		hidden := And(ContainSubstring("[pillar "), Not(ContainSubstring("Zq7")))

		step, err := site.Run(ctx, `{name: get, salt-call: {node: minion, fun: pillar.get, arg: [pw]}}`, `result: {step: get, avoids: 'Z*e'}`)
		Expect(err).NotTo(HaveOccurred())
		var got string
		Expect(step.Decode(&got)).To(Succeed())
		Expect(got).To(Equal("Zq7made"))
		Expect(failureOf(func() { Expect(step).To(saltsim.PassChecks()) })).To(hidden)
		Expect(format.Object([]any{step, site}, 0)).NotTo(ContainSubstring("Zq7"))

		step, err = site.Run(ctx, `salt-call: {node: minion, fun: test.echo, arg: [Zq7made], flags: [--no-such-flag]}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(format.Object(step.Decode(&got), 0)).To(hidden)

		Expect(format.Object(site.Close(), 0)).To(hidden)
		files, _ := filepath.Glob(filepath.Join(out, "*", "*"))
		Expect(files).To(HaveLen(3))
		for _, file := range files {
			Expect(os.ReadFile(file)).NotTo(ContainSubstring("Zq7"), file)
		}
	})
})
