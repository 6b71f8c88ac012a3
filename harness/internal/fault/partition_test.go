package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("partition", func() {
	It("cuts off the node that it names, and no other", func(ctx SpecContext) {
		Expect(Answering(ctx, `partition: {nodes: [minion]}`)).To(And(HaveLen(4), Not(ContainElement("minion"))))
		Recover(ctx)
	})

	It("can outlast its step, and overlap another fault", func(ctx SpecContext) {
		Play(ctx, `{idle: 1ms, faults: {partition: {nodes: [minion]}}, faults-for: 6s}`)
		Expect(Answering(ctx, `offline: {share: 0.5}`)).To(And(HaveLen(2), Not(ContainElement("minion"))))
		Recover(ctx)
	})
})
