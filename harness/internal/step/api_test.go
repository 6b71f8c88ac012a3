package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("api", func() {
	It("gives the answers by minion", func(ctx SpecContext) {
		Expect(Result(ctx, `api: {client: local, tgt: 'sim-*', fun: test.ping}`)).To(And(HaveLen(4), HaveEach(true)))
	})

	It("refuses a local client with no target", func() {
		Expect(Problem(`api: {client: local, fun: test.ping}`)).To(MatchError(ContainSubstring("tgt")))
	})
})
