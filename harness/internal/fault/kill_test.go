package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("kill", func() {
	It("ends the daemon, and starts it again", func(ctx SpecContext) {
		Expect(Answering(ctx, `kill: [minion]`)).To(And(HaveLen(4), Not(ContainElement("minion"))))
		Recover(ctx)
	})
})
