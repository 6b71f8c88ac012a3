package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("stop", func() {
	It("leaves a minion that does not answer", func(ctx SpecContext) {
		Play(ctx, `steps: [{start: spare}, {stop: spare}]`)
		Expect(Result(ctx, `salt: {tgt: spare, fun: test.ping, timeout: 1s}`)).To(HaveKeyWithValue("spare", HavePrefix("Minion did not return")))
	})
})
