package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("shell", func() {
	It("gives JSON as values, and other output as text", func(ctx SpecContext) {
		Expect(Result(ctx, `shell: echo '[1]'`)).To(ConsistOf(1.0))
		Expect(Result(ctx, `{node: minion, shell: ls etc/minion}`)).To(Equal("etc/minion"))
	})
})
