package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("wait", func() {
	It("counts the events whose data matches", func(ctx SpecContext) {
		Play(ctx, `steps:
  - {name: fire, repeat: 2, salt-call: {node: minion, fun: event.send, arg: [awaited], kwarg: {data: {size: 1}}}}
  - {name: await, wait: {event: awaited, where: {data: {size: 1}}, count: 2, since: fire}}`, `progress: {step: await}`)
	})

	It("waits for files", func(ctx SpecContext) {
		Play(ctx, `parallel:
  - {name: appears, node: minion, wait: {file: 'late-*', count: 2}}
  - {after: 200ms, node: minion, put: {late-1: {text: ''}, late-2: {text: ''}}}`, `progress: {step: appears}`)
	})

	It("takes where only with an event", func() {
		Expect(Problem(`wait: {log: x, where: {}}`)).To(MatchError(ContainSubstring("go with event")))
	})
})
