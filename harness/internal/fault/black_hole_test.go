package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("black-hole", func() {
	It("cuts off the node that it names, and no other", func(ctx SpecContext) {
		Expect(Answering(ctx, `black-hole: {nodes: [minion]}`)).To(And(HaveLen(4), Not(ContainElement("minion"))))
		Recover(ctx)
	})
})
