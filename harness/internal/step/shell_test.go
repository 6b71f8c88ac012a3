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

	It("has kept values as variables, and never as code", func(ctx SpecContext) {
		Play(ctx, `{shell: "echo '$(false); x'", keep: {WORDS: ''}}`)
		Expect(Result(ctx, `shell: echo "$WORDS"`)).To(Equal("$(false); x"))
		Expect(Problem(`{shell: x, keep: {A: b}}, {shell: echo @A@}`)).To(MatchError(ContainSubstring("as a variable")))
	})

	It("refuses a value that no earlier step keeps", func() {
		Expect(Problem(`{read: '@LATER@'}, {shell: x, keep: {LATER: b}}`)).To(MatchError(ContainSubstring("value of an earlier step")))
		Expect(Problem(`{shell: x, keep: {jid: b}}`)).To(MatchError(ContainSubstring("capitals")))
	})
})
