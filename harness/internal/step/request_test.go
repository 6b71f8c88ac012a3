package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("request", func() {
	It("gives the reply, also to what is no request", func(ctx SpecContext) {
		Expect(Result(ctx, `request: {enc: clear, version: 3, load: {cmd: ping, word: echo}}`)).To(HaveKeyWithValue("word", "echo"))
		Expect(Result(ctx, `request: [1, 2]`)).To(Equal("bad load"))
	})
})
