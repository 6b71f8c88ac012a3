package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("hang-up", func() {
	It("counts what a broken stream has missed", func(ctx SpecContext) {
		Play(ctx, `{name: doomed, listen: {to: events, tag: unheard}}`)
		Play(ctx, `restart: api`)
		Play(ctx, `salt-call: {node: minion, fun: event.send, arg: [unheard]}`)
		Expect(Result(ctx, `hang-up: doomed`)).To(And(HaveKeyWithValue("missed", 1.0), HaveKeyWithValue("ended", true)))
	})

	It("needs a listen step", func() {
		Expect(Problem(`{name: other, idle: 1s}, {hang-up: other}`)).To(MatchError(ContainSubstring("earlier listen step")))
	})
})
