package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("signal", func() {
	It("reaches the daemon, which can then start again", func(ctx SpecContext) {
		Play(ctx, `steps: [{start: spare}, {signal: TERM, node: spare, exits: spare}]`)
		Play(ctx, `{name: after-signal, steps: [{start: spare}, {stop: spare}]}`, `events: {tag: salt/minion/spare/start, during: after-signal, exactly: 1}`)
	})

	It("refuses an unknown signal", func() {
		Expect(Problem(`signal: TERN`)).To(MatchError(ContainSubstring(`unknown signal "TERN"`)))
	})
})
