package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("start", func() {
	It("returns once the minion has signed in", func(ctx SpecContext) {
		Play(ctx, `start: spare`)
		Expect(Result(ctx, `salt: {tgt: spare, fun: test.ping}`)).To(HaveKeyWithValue("spare", true))
		Play(ctx, `stop: spare`)
	})

	It("refuses a fleet", func() {
		Expect(Problem(`start: fleet`)).To(MatchError(ContainSubstring("fleet")))
	})
})
