package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("count-runs", func() {
	It("counts each execution", func(ctx SpecContext) {
		Play(ctx, `{repeat: 3, salt: {tgt: minion, fun: cmd.run, arg: [saltsim-tally counted]}}`)
		Expect(Result(ctx, `count-runs: counted`)).To(Equal(3.0))
		Expect(Result(ctx, `count-runs: count`)).To(BeZero())
	})
})
