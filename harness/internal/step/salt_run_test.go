package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("salt-run", func() {
	It("gives the runner's answer", func(ctx SpecContext) {
		Expect(Result(ctx, `salt-run: {fun: test.arg, arg: [7]}`)).To(HaveKeyWithValue("args", ConsistOf(7.0)))
	})
})
