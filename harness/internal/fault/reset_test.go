package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("reset", func() {
	It("cuts off the node that it names, and no other", func(ctx SpecContext) {
		Expect(Answering(ctx, `reset: {nodes: [minion]}`)).To(And(HaveLen(4), Not(ContainElement("minion"))))
		Recover(ctx)
	})

	It("refuses a node that has no link", func() {
		Expect(Problem(`{idle: 1s, faults: {reset: {nodes: [api]}}}`)).To(MatchError(ContainSubstring("api")))
	})
})
