package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("vanish", func() {
	It("leaves the master's end of the connections open", func(ctx SpecContext) {
		const connections = `{node: master, shell: "awk '$4 == \"01\"' /proc/net/tcp | wc -l"}`
		before := Result(ctx, connections).(float64)
		Play(ctx, `{idle: 1ms, faults: {vanish: {nodes: [fleet]}}}`)
		Recover(ctx)
		Expect(Result(ctx, connections)).To(BeNumerically(">=", before+8))
	})
})
