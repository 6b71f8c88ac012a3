package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("salt-call", func() {
	It("runs on the minion", func(ctx SpecContext) {
		Expect(Result(ctx, `salt-call: {node: minion, fun: grains.get, arg: [id]}`)).To(Equal("minion"))
	})

	It("refuses a fleet", func() {
		Expect(Problem(`salt-call: {node: fleet, fun: test.ping}`)).To(MatchError(ContainSubstring("fleet")))
	})
})
