package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("look-up", func() {
	It("gives what the job cache has of an earlier step's job", func(ctx SpecContext) {
		Play(ctx, `{name: cached, salt: {tgt: minion, fun: test.echo, arg: [kept]}}`)
		Expect(Result(ctx, `look-up: cached`)).To(Equal(map[string]any{"minion": "kept"}))
	})

	It("refuses a step that does not come before it", func() {
		Expect(Problem(`look-up: later`)).To(MatchError(ContainSubstring("later")))
	})
})
