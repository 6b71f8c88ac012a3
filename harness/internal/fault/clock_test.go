package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("clock", func() {
	It("is refused on saltgo, which it could not reach", func(ctx SpecContext) {
		Expect(Refusal(ctx, `{idle: 1s, faults: {clock: {node: minion, ahead: 1h}}}`)).To(MatchError(ContainSubstring("clock cannot be set")))
	})

	It("goes one way", func() {
		Expect(Problem(`{idle: 1s, faults: {clock: {node: minion, ahead: 1h, back: 1h}}}`)).To(MatchError(ContainSubstring("together")))
	})
})
