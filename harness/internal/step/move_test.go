package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("move", func() {
	It("changes the address that a minion has for its master's name", func(ctx SpecContext) {
		const lookUp = `{node: minion, shell: cat /etc/hosts}`
		before := Result(ctx, lookUp)
		Play(ctx, `move: master`)
		Expect(Result(ctx, lookUp)).NotTo(Equal(before))
		Recover(ctx)
	})
})
