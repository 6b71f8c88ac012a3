package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("steps", func() {
	It("runs them in turn, as often as it is repeated", func(ctx SpecContext) {
		Expect(Result(ctx, `{repeat: 2, steps: [{shell: printf a >> turns}, {shell: printf b >> turns; cat turns}]}`)).To(Equal("abab"))
	})
})
