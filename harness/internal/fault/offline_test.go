package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("offline", func() {
	It("takes that share of the fleet away until the step ends", func(ctx SpecContext) {
		Expect(Answering(ctx, `offline: {share: 0.5}`)).To(And(HaveLen(3), ContainElement("minion")))
		Recover(ctx)
	})

	It("refuses a share above all", func() {
		Expect(Problem(`{idle: 1s, faults: {offline: {share: 2}}}`)).To(MatchError(ContainSubstring("share")))
	})
})
