package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("degrade", func() {
	It("answers with an error until it ends", func(ctx SpecContext) {
		const list = `shell: "git ls-remote @URL(git)@ master 2>&1 || true"`
		Expect(Result(ctx, `{faults: {degrade: {node: git, status: 503}}, `+list+`}`)).To(ContainSubstring("503"))
		Expect(Result(ctx, list)).To(HaveSuffix("refs/heads/master"))
	})

	It("holds a request up for no longer than it lasts", func(ctx SpecContext) {
		Expect(Result(ctx, `{faults: {degrade: {node: git, delay: 1h}}, shell: "timeout 1 git ls-remote @URL(git)@; echo $?"}`)).To(Equal(124.0))
		Expect(Result(ctx, `{faults: {degrade: {node: git, delay: 1h}}, faults-for: 2s, shell: "git ls-remote @URL(git)@ master"}`)).To(HaveSuffix("refs/heads/master"))
	})
})
