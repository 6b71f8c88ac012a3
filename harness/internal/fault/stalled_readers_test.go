package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("stalled-readers", func() {
	It("keeps that many from answering", func(ctx SpecContext) {
		Expect(Answering(ctx, `stalled-readers: {count: 3}`)).To(And(HaveLen(2), ContainElement("minion")))
		Recover(ctx)
	})
})
