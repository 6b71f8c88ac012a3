package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("start", func() {
	It("returns once the minion has signed in", func(ctx SpecContext) {
		Play(ctx, `start: spare`)
		Expect(Result(ctx, `salt: {tgt: spare, fun: test.ping}`)).To(HaveKeyWithValue("spare", true))
		Play(ctx, `stop: spare`)
	})

	It("refuses a fleet", func() {
		Expect(Problem(`start: fleet`)).To(MatchError(ContainSubstring("fleet")))
	})

	It("tells of a start that may fail, and does", func(ctx SpecContext) {
		Play(ctx, `{node: spare, put: {etc/minion.d/bad.conf: {text: 'a: ['}}}`)
		Expect(Result(ctx, `{start: spare, may-fail: true}`)).To(Equal(map[string]any{"serves": false, "ended": true}))
		Play(ctx, `{node: spare, put: {etc/minion.d/bad.conf: {text: ''}}}`)
		Expect(Result(ctx, `{start: spare, may-fail: true}`)).To(Equal(map[string]any{"serves": true, "ended": false}))
		Play(ctx, `stop: spare`)
	})

	It("need not wait", func(ctx SpecContext) {
		Play(ctx, `steps:
  - {name: hasty, start: spare, no-wait: true}
  - {name: joins, wait: {event: salt/minion/spare/start, since: hasty}}
  - stop: spare`, `progress: {step: joins}`)
		Expect(Problem(`{restart: master, no-wait: true}`)).To(MatchError(ContainSubstring("parallel")))
	})
})
