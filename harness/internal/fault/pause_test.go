package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("pause", func() {
	It("stops the daemon until the step ends", func(ctx SpecContext) {
		Expect(Answering(ctx, `pause: [minion]`)).To(And(HaveLen(4), Not(ContainElement("minion"))))
		Recover(ctx)
	})

	It("refuses a fleet", func() {
		Expect(Problem(`{idle: 1s, faults: {pause: [fleet]}}`)).To(MatchError(ContainSubstring("fleet")))
	})
})
