package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("salt", func() {
	It("gives the answers by minion, with the values that the YAML gave", func(ctx SpecContext) {
		Expect(Result(ctx, `salt: {tgt: minion, fun: test.echo, arg: ['1.10']}`)).To(Equal(map[string]any{"minion": "1.10"}))
	})

	It("gives the id of a job that it does not wait for", func(ctx SpecContext) {
		Expect(Result(ctx, `salt: {tgt: 'sim-*', fun: test.ping, async: true}`)).To(HaveKeyWithValue("jid", MatchRegexp(`^\d{20}`)))
	})

	It("refuses a target type that Salt lacks", func() {
		Expect(Problem(`salt: {tgt: a, tgt_type: grians, fun: test.ping}`)).To(MatchError(ContainSubstring(`unknown tgt_type "grians"`)))
	})
})
